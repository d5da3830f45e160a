#include "check/request.h"

#include "base/options.h"
#include "base/text.h"
#include "check/check.h"
#include "cycle/snapshot.h"
#include "cycle/statistics.h"
#include "os/syscall.h"
#include "process/process.h"
#include "procfs/proc_file.h"
#include "report/sockets.h"

#include <errno.h>

struct service {
    struct dump dump;
    struct leaks_stats stats;
};

// Under the pause lock.
static struct helper snapshot;
static uint64_t last_number, last_kill;
static long proxy_socket; // or -errno

static long connect_to_requester(enum listener_role role) {
    char name[sizeof CHECK_SOCKET_PREFIX + 16];
    text_format(name, sizeof name, CHECK_SOCKET_PREFIX "%lx", last_number);
    return socket_connect(name, true, role);
}

static void hang_up(long reason) {
    if (proxy_socket >= 0) SYSCALL(close, proxy_socket);
    proxy_socket = reason;
}

// After one failure no more is asked, so that the program waits only once.
static long read_through_requester(const char *path, size_t offset, char *buffer, size_t size) {
    if (proxy_socket == -ENOTCONN) proxy_socket = connect_to_requester(LISTENER_READS_PROC);
    if (proxy_socket < 0) return proxy_socket;
    struct check_question question = {.offset = offset, .size = size};
    text_format(question.path, sizeof question.path, "%s", path);
    int32_t answer = 0;
    if (socket_write(proxy_socket, &question, sizeof question) &&
        socket_read(proxy_socket, &answer, sizeof answer) && answer <= (long)size &&
        socket_read(proxy_socket, buffer, (size_t)MAX(answer, 0)))
        return answer;
    hang_up(-EIO);
    return -EIO;
}

static void send_file(long fd, struct dump *dump) {
    if (fd < 0) return;
    const struct check_question none = {0};
    if (socket_write(fd, &none, sizeof none) && !dump->writer.failed)
        socket_write(fd, dump->writer.bytes.items, dump->writer.bytes.count);
    SYSCALL(close, fd);
}

// Connecting first spares the scan if the requester is not to be served.
static void scan_in_snapshot(struct roots *roots, void *argument) {
    struct service *service = argument;
    long fd = connect_to_requester(LISTENER_RECEIVES);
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
    hang_up(-EIO);
}

static void send_from_here(void *argument) {
    struct service *service = argument;
    send_file(connect_to_requester(LISTENER_RECEIVES), &service->dump);
    VECTOR_FREE(&service->dump.writer.bytes);
}

// The requester repeats its request until it is answered, which a snapshot that gave up has not done.
static void scan(uint64_t number, bool with_graph, struct caller caller) {
    static struct service service; // a foreign signal stack may be small
    enum snapshot_state last = snapshot_poll(&snapshot);
    if (last == SNAPSHOT_AT_WORK || (number == last_number && last != SNAPSHOT_GAVE_UP)) return;
    last_number = number;
    service = (struct service){.dump = check_dump_for(LEAKS_SCANNED, 0)};
    service.dump.with_reachable = service.dump.with_counts = true;
    service.dump.with_graph = with_graph;
    service.dump.stats = options.stats ? &service.stats : NULL;
    proxy_socket = -ENOTCONN;
    proc_offer_proxy(read_through_requester);
    pause_world(caller, STOP_LEAVING_CALLS, take_snapshot, &service);
    proc_offer_proxy(NULL);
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
