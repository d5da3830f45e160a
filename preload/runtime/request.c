#include "runtime/request.h"

#include "base/options.h"
#include "cycle/snapshot.h"
#include "os/syscall.h"
#include "runtime/channel.h"
#include "runtime/check.h"
#include "runtime/process.h"
#include "runtime/statistics.h"

struct service {
    uint64_t number;
    struct dump dump;
    struct leaks_stats stats;
};

// Under the pause lock.
static struct helper snapshot;
static uint64_t last_number;

static void send_file(long fd, struct dump *dump) {
    if (fd < 0) return;
    if (!dump->writer.failed) channel_write(fd, dump->writer.bytes.items, dump->writer.bytes.count);
    SYSCALL(close, fd);
}

// Connecting first spares the scan if the requester is not to be served.
static void scan_in_snapshot(struct roots *roots, void *argument) {
    struct service *service = argument;
    long fd = channel_connect_to_requester(service->number);
    if (fd >= 0) dump_heap(&service->dump, roots, MAX(helper_core_count() - 1, 1));
    send_file(fd, &service->dump);
}

static void take_snapshot(const struct world *world, long error, void *argument) {
    struct service *service = argument;
    service->stats = statistics_now();
    // A thread that did not stop may hold one of our locks, which a copy would never see released.
    struct roots roots = {0};
    bool started = !error && world->complete && !process.own_malloc && roots_capture(&roots, world) == 0 &&
                   snapshot_start(&snapshot, &roots, scan_in_snapshot, service);
    roots_free(&roots);
    if (!started) check_scan(&service->dump, world, error);
}

static void send_from_here(void *argument) {
    struct service *service = argument;
    send_file(channel_connect_to_requester(service->number), &service->dump);
    VECTOR_FREE(&service->dump.writer.bytes);
}

static void scan(const siginfo_t *request, const ucontext_t *context) {
    static struct service service; // a signal stack may be small
    service = (struct service){(uintptr_t)request->si_value.sival_ptr, check_dump_for(LEAKS_SCANNED, 0), {0}};
    if (service.number == last_number || !helper_poll(&snapshot)) return;
    last_number = service.number;
    service.dump.with_reachable = service.dump.with_counts = true;
    service.dump.with_graph = request->si_errno == CHECK_SCAN_WITH_GRAPH;
    service.dump.stats = options.stats ? &service.stats : NULL;
    pause_world((struct caller){.context = context}, take_snapshot, &service);
    if (!snapshot.id) pause_on_side_stack(send_from_here, &service);
}

void request_serve(const siginfo_t *request, const ucontext_t *context) {
    if (process.sandboxed || !process_is_ours()) return;
    if (request->si_errno == CHECK_BEFORE_KILL) {
        // Another thread may be stopping the world.
        signals_unblock(SIGNAL_BIT(CHECK_SIGNAL));
        static _Atomic bool begun;
        if (atomic_exchange(&begun, true)) return;
        check_last((struct caller){.context = context}, LEAKS_SIGNALLED, SIGKILL);
        SYSCALL(kill, process.pid, SIGKILL);
    }
    if (!pause_try_lock()) return;
    if (request->si_errno == CHECK_SCAN || request->si_errno == CHECK_SCAN_WITH_GRAPH) scan(request, context);
    if (request->si_errno == CHECK_DONE && (uintptr_t)request->si_value.sival_ptr == last_number)
        request_cancel();
    pause_unlock();
}

void request_cancel(void) {
    helper_kill(&snapshot);
}

void request_forget(void) {
    helper_forget(&snapshot);
}
