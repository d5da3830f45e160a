#include "check/request.h"

#include "base/options.h"
#include "base/text.h"
#include "check/check.h"
#include "cycle/snapshot.h"
#include "cycle/statistics.h"
#include "os/syscall.h"
#include "process/process.h"
#include "report/sockets.h"

struct service {
    uint64_t number;
    struct dump dump;
    struct leaks_stats stats;
};

// Under the pause lock.
static struct helper snapshot;
static uint64_t last_number, last_kill;

static long connect_to_requester(uint64_t number) {
    char name[sizeof CHECK_SOCKET_PREFIX + 16];
    text_format(name, sizeof name, CHECK_SOCKET_PREFIX "%lx", number);
    return socket_connect(name, true);
}

static void send_file(long fd, struct dump *dump) {
    if (fd < 0) return;
    if (!dump->writer.failed) socket_write(fd, dump->writer.bytes.items, dump->writer.bytes.count);
    SYSCALL(close, fd);
}

// Connecting first spares the scan if the requester is not to be served.
static void scan_in_snapshot(struct roots *roots, void *argument) {
    struct service *service = argument;
    long fd = connect_to_requester(service->number);
    if (fd >= 0) dump_heap(&service->dump, roots, MAX(helper_core_count() - 1, 1));
    send_file(fd, &service->dump);
}

static void take_snapshot(const struct world *world, long error, void *argument) {
    struct service *service = argument;
    service->stats = statistics_now();
    // A thread that did not stop may hold one of our locks, which a copy would never see released.
    struct roots roots = {0};
    bool started = !error && world->complete && !check_find_obstacle(world, error) &&
                   snapshot_capture_roots(&roots, world) == 0 &&
                   snapshot_start(&snapshot, &roots, scan_in_snapshot, service);
    roots_free(&roots);
    if (!started) check_scan(&service->dump, world, error);
}

static void send_from_here(void *argument) {
    struct service *service = argument;
    send_file(connect_to_requester(service->number), &service->dump);
    VECTOR_FREE(&service->dump.writer.bytes);
}

// The requester repeats its request until it is answered, which a snapshot that gave up has not done.
static void scan(uint64_t number, bool with_graph, struct caller caller) {
    static struct service service; // a foreign signal stack may be small
    enum snapshot_state last = snapshot_poll(&snapshot);
    if (last == SNAPSHOT_AT_WORK || (number == last_number && last != SNAPSHOT_GAVE_UP)) return;
    last_number = number;
    service = (struct service){number, check_dump_for(LEAKS_SCANNED, 0), {0}};
    service.dump.with_reachable = service.dump.with_counts = true;
    service.dump.with_graph = with_graph;
    service.dump.stats = options.stats ? &service.stats : NULL;
    pause_world(caller, STOP_LEAVING_CALLS, take_snapshot, &service);
    if (!snapshot.id) pause_with_descriptors(send_from_here, &service);
}

// Another thread may be stopping the world and waiting for this one, so the lock is only tried.
void request_serve(enum check_request request, uint64_t value, struct caller caller) {
    if (!process_may_pause() || !pause_try_lock()) return;
    if (request == CHECK_BEFORE_KILL && value != last_kill) {
        last_kill = value;
        check_before_kill(caller);
    }
    if (request == CHECK_SCAN || request == CHECK_SCAN_WITH_GRAPH)
        scan(value, request == CHECK_SCAN_WITH_GRAPH, caller);
    if (request == CHECK_DONE && value == last_number) request_cancel();
    pause_unlock();
}

void request_cancel(void) {
    helper_kill(&snapshot);
}

void request_forget(void) {
    helper_forget(&snapshot);
}
