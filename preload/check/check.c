#include "check/check.h"

#include "base/notice.h"
#include "base/options.h"
#include "base/text.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "cycle/statistics.h"
#include "libc/hooks.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "process/process.h"
#include "report/channel.h"
#include "report/delivery.h"
#include "threads/helper.h"

#include <errno.h>

struct check {
    struct dump dump;
    struct leaks_stats stats;
    const char *path; // to save to
    long save_error;
    bool is_last;
    bool hooks_called, hooks_due;
    struct hooks hooks;
    struct verdict verdict;
};

struct dump check_dump_for(enum leaks_outcome outcome, int detail) {
    return (struct dump){.process = {.pid = (uint32_t)process.pid,
                                     .parent_pid = (uint32_t)SYSCALL(getppid),
                                     .outcome = outcome,
                                     .detail = detail,
                                     .reclaim = options.reclaim},
                         .command = process.command,
                         .command_size = process.command_size};
}

void check_scan(struct dump *dump, const struct world *world, long error) {
    struct roots roots = {0};
    if (process_bypasses_malloc() || process.second_heap) {
        dump_outcome(dump, LEAKS_OWN_MALLOC, 0);
        return;
    }
    bool marking = error || !world->complete || dump_needs_marks(dump, &roots);
    if (!error && marking) error = roots_capture(&roots, world);
    if (error)
        dump_outcome(dump, error == -ENOMEM ? LEAKS_NO_MEMORY : LEAKS_NO_PROC, (int)-error);
    else
        dump_heap(dump, marking ? &roots : NULL, helper_core_count());
    roots_free(&roots);
}

static bool wants_report_file(void) {
    for (size_t i = 0; i < options.report_argument_count; i++)
        if (text_after(options.report_arguments[i], "--report=")) return true;
    return false;
}

static void deliver(void *argument) {
    struct check *check = argument;
    const struct dump *dump = &check->dump;
    bool to_launcher = check->is_last && channel_is_open();
    if (to_launcher && !dump->writer.failed)
        channel_send(CHANNEL_RESULT, process.pid, 0, dump->writer.bytes.items, dump->writer.bytes.count);
    if (to_launcher) return;
    if (check->path) check->save_error = delivery_save(dump, check->path, check->is_last);
    if (check->path && !check->is_last) return;
    if (check->save_error) {
        char what[PATH_MAX];
        text_format(what, sizeof what, "cannot write %s", check->path);
        notice_print(what, strerrordesc_np((int)-check->save_error));
    }
    if (dump->has_news || (check->is_last && wants_report_file())) check->verdict = delivery_print(dump);
}

// The last check keeps the world stopped to the end, or other threads would outlive main by that long.
static void scan_stopped(const struct world *world, long error, void *argument) {
    struct check *check = argument;
    if (check->dump.stats) check->stats = statistics_now();
    check_scan(&check->dump, world, error);
    if (check->dump.lost.blocks && !check->hooks_called) {
        check->hooks = hooks_find();
        check->hooks_due = check->hooks.is_turned_off || check->hooks.default_suppressions;
    }
    if (check->is_last && !check->hooks_due) deliver(check);
}

// The hooks are the program's code, so they run while the world does, with no lock held. False if they
// turn the check off.
static bool call_hooks(struct check *check) {
    check->hooks_due = false;
    check->hooks_called = true;
    pause_unlock();
    bool wanted = !check->hooks.is_turned_off || !check->hooks.is_turned_off();
    if (wanted && check->hooks.default_suppressions) check->dump.rules = check->hooks.default_suppressions();
    pause_lock();
    check->dump.lost = (struct leaks_amount){0};
    return wanted;
}

// With the pause lock held.
static void run(struct check *check, struct caller caller) {
    pause_world(caller, STOP_LEAVING_CALLS, scan_stopped, check);
    bool delivered = check->is_last && !check->hooks_due;
    if (check->hooks_due && call_hooks(check)) {
        pause_world(caller, STOP_LEAVING_CALLS, scan_stopped, check);
        delivered = check->is_last;
    } else if (check->hooks_called) {
        dump_outcome(&check->dump, LEAKS_TURNED_OFF, 0);
    }
    if (!delivered) pause_with_descriptors(deliver, check);
    VECTOR_FREE(&check->dump.writer.bytes);
}

static void include_everything(struct check *check) {
    check->dump.with_counts = true;
    check->dump.with_graph = options.graph;
    check->dump.stats = options.stats ? &check->stats : NULL;
}

// False if that has been done already.
static bool begin_last(void) {
    enum process_phase running = PROCESS_RUNNING;
    return atomic_compare_exchange_strong(&process.phase, &running, PROCESS_CHECKED);
}

bool check_last_paused(struct caller caller, enum leaks_outcome outcome, int detail) {
    static bool failed;
    if (!begin_last()) return failed;
    struct check check = {.dump = check_dump_for(outcome, detail), .path = options.output, .is_last = true};
    include_everything(&check);
    bool is_kept = channel_is_open() || options.output || wants_report_file();
    check.dump.with_reachable = is_kept && !options.only_lost;
    if (options.collect_at_exit) collector_collect_paused(caller, false);
    collector_cancel();
    collector_spend_reserve();
    request_cancel();
    run(&check, caller);
    return failed = check.verdict.failed;
}

bool check_last(struct caller caller, enum leaks_outcome outcome, int detail) {
    if (!process_may_pause()) {
        if (lock_any_held() && process.phase == PROCESS_RUNNING && process_is_ours())
            notice_print("this process was not checked", "it ended inside the allocator");
        return false;
    }
    pause_lock();
    bool failed = check_last_paused(caller, outcome, detail);
    pause_unlock();
    return failed;
}

void check_decline(enum leaks_outcome outcome) {
    pause_lock();
    request_cancel();
    if (begin_last()) {
        struct check check = {.dump = check_dump_for(outcome, 0), .path = options.output, .is_last = true};
        dump_outcome(&check.dump, outcome, 0);
        pause_with_descriptors(deliver, &check);
        VECTOR_FREE(&check.dump.writer.bytes);
    }
    pause_unlock();
}

// False if no check is possible here.
static bool run_for_program(struct check *check, const struct call_frame *frame) {
    if (!process_may_pause()) return false;
    pause_lock();
    run(check, (struct caller){.frame = frame});
    pause_unlock();
    return check->dump.process.outcome < LEAKS_KILLED;
}

size_t check_now(const struct call_frame *frame, bool scope_only, bool *any) {
    struct check check = {.dump = check_dump_for(LEAKS_SCANNED, 0)};
    check.dump.scope_only = scope_only;
    bool checked = run_for_program(&check, frame);
    *any = check.verdict.failed;
    return checked ? check.verdict.new_bytes : CHECK_FAILED;
}

bool check_save(const struct call_frame *frame, const char *path) {
    struct check check = {.dump = check_dump_for(LEAKS_SCANNED, 0), .path = path};
    include_everything(&check);
    check.dump.with_reachable = true;
    return run_for_program(&check, frame) && !check.save_error;
}
