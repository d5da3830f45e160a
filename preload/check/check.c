#include "check/check.h"

#include "base/notice.h"
#include "base/options.h"
#include "base/text.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "cycle/statistics.h"
#include "heap/audit.h"
#include "heap/site_counts.h"
#include "libc/glibc.h"
#include "libc/hooks.h"
#include "os/clock.h"
#include "os/fault.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "process/process.h"
#include "procfs/proc_file.h"
#include "report/channel.h"
#include "report/delivery.h"
#include "threads/helper.h"

#include <errno.h>

// How long a thread waits for the death of its process, which something else has begun.
#define DEATH_PATIENCE (3 * SECOND)

struct check {
    struct dump dump;
    struct leaks_stats stats;
    const char *path; // to save to
    long save_error;
    bool is_last; // of this program, as far as is known
    bool awaits_kill;
    bool hooks_called, hooks_due;
    struct hooks hooks;
    struct verdict verdict;
};

static void tell_launcher_why_not(enum leaks_outcome outcome) {
    channel_send((struct channel_message){CHANNEL_DECLINED, .detail = (int32_t)outcome}, NULL);
}

void check_introduce(enum channel_kind kind) {
    channel_introduce(kind);
    if (process.phase == PROCESS_SANDBOXED) tell_launcher_why_not(LEAKS_SANDBOXED);
    if (process.under_valgrind) tell_launcher_why_not(LEAKS_VALGRIND);
}

struct dump check_dump_for(enum leaks_outcome outcome, int detail) {
    return (struct dump){.process = {.pid = (uint32_t)process.pid,
                                     .parent_pid = (uint32_t)SYSCALL(getppid),
                                     .outcome = outcome,
                                     .detail = detail,
                                     .reclaim = options.reclaim},
                         .command = process.command,
                         .command_size = process.command_size};
}

static void (*look_for_second_heap)(void *unused);

void check_start(void (*second_heap_finder)(void *unused)) {
    look_for_second_heap = second_heap_finder;
}

static void audit_heap(void *is_sound) {
    *(bool *)is_sound = heap_is_sound();
}

enum leaks_outcome check_find_obstacle(const struct world *world, long error) {
    bool is_sound = error || !world->complete; // a thread that runs may be changing it
    fault_guard_begin();
    // A thread may have been stopped while it unloaded a module.
    if (look_for_second_heap) fault_try(look_for_second_heap, NULL);
    if (!is_sound) fault_try(audit_heap, &is_sound);
    fault_guard_end();
    if (process_bypasses_malloc() || process.second_heap) return LEAKS_OWN_MALLOC;
    return is_sound ? 0 : LEAKS_DAMAGED_HEAP;
}

void check_scan(struct dump *dump, const struct world *world, long error) {
    struct roots roots = {0};
    fault_guard_begin(); // once for all the steps
    enum leaks_outcome obstacle = check_find_obstacle(world, error);
    bool marking = !obstacle && dump->process.outcome != LEAKS_REPLACED &&
                   (error || !world->complete || dump_needs_marks(dump, &roots));
    if (marking && !error) error = roots_capture(&roots, world);
    if (obstacle)
        dump_outcome(dump, obstacle, 0);
    else if (marking && error)
        dump_outcome(dump, error == -ENOMEM ? LEAKS_NO_MEMORY : LEAKS_NO_PROC, (int)-error);
    else
        dump_heap(dump, marking ? &roots : NULL, helper_core_count());
    roots_free(&roots);
    fault_guard_end();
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
    if (to_launcher && dump->writer.failed)
        tell_launcher_why_not(dump->process.outcome < LEAKS_KILLED ? LEAKS_NO_MEMORY : dump->process.outcome);
    if (to_launcher && !dump->writer.failed)
        channel_send_result(dump->writer.bytes.items, dump->writer.bytes.count);
    if (to_launcher) return;
    if (check->path) check->save_error = delivery_save(dump, check->path, check->is_last);
    if (check->path && !check->is_last) return;
    if (check->save_error) {
        char what[PATH_MAX];
        text_format(what, sizeof what, "cannot write %s", check->path);
        notice_print(what, glibc_describe_error((int)-check->save_error));
    }
    if (dump->has_news || (check->is_last && wants_report_file())) check->verdict = delivery_print(dump);
}

static void await_death(void) {
    for (uint64_t began = clock_now(); clock_now() - began < DEATH_PATIENCE;)
        clock_sleep(DEATH_PATIENCE / 16);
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
    if (!check->is_last || check->hooks_due) return;
    deliver(check);
    if (check->awaits_kill) await_death();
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

// A cycle gets no such help: other processes of the run could forge the answers, and so have live blocks
// freed.
static void scan(struct check *check, struct caller caller) {
    proc_offer_proxy(channel_is_open() ? channel_read_proc : NULL);
    pause_world(caller, STOP_LEAVING_CALLS, scan_stopped, check);
    proc_offer_proxy(NULL);
}

// With the pause lock held.
static void run(struct check *check, struct caller caller) {
    scan(check, caller);
    bool delivered = check->is_last && !check->hooks_due;
    if (check->hooks_due && call_hooks(check)) {
        scan(check, caller);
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

// True if the verdict is known to be a failure.
static bool run_last(struct check *check, struct caller caller) {
    check->path = options.output;
    check->is_last = true;
    include_everything(check);
    bool is_kept = channel_is_open() || options.output || wants_report_file();
    check->dump.with_reachable = is_kept && !options.only_lost;
    const struct leaks_process *end = &check->dump.process;
    bool has_crashed = end->outcome == LEAKS_SIGNALLED && SIGNAL_BIT(end->detail) & SYNCHRONOUS_SIGNALS;
    if (options.collect_at_exit && !has_crashed) collector_collect_paused(caller, false);
    collector_cancel();
    collector_spend_reserve();
    request_cancel();
    run(check, caller);
    return check->verdict.failed;
}

bool check_last(struct caller caller, enum leaks_outcome outcome, int detail) {
    static bool failed;
    static long dying_tid;
    if (!process_may_pause()) {
        if (!lock_any_held() || process.phase != PROCESS_RUNNING || !process_is_ours()) return false;
        tell_launcher_why_not(LEAKS_IN_ALLOCATOR);
        if (!channel_is_open()) notice_print("this process was not checked", "it ended inside the allocator");
        return false;
    }
    pause_lock();
    if (begin_last()) {

        dying_tid = outcome == LEAKS_SIGNALLED ? SYSCALL(gettid) : 0;

        failed = run_last(&(struct check){.dump = check_dump_for(outcome, detail)}, caller);
    }
    // Natively the process would be dead by now, so no other thread is to give it another status.
    bool is_too_late = dying_tid && dying_tid != SYSCALL(gettid);
    pause_unlock();
    if (is_too_late) await_death();
    return failed;
}

void check_before_kill(struct caller caller) {
    struct check check = {.dump = check_dump_for(LEAKS_SIGNALLED, SIGKILL), .awaits_kill = true};
    if (process.phase == PROCESS_RUNNING && channel_is_open()) run_last(&check, caller);
}

static long report_misuses(struct call_frame *frame, void *unused) {
    (void)unused;
    pause_lock();
    run_last(&(struct check){.dump = check_dump_for(LEAKS_REPLACED, 0)}, (struct caller){.frame = frame});
    site_counts_lock();
    site_counts_clear();
    site_counts_unlock();
    pause_unlock();
    return 0;
}

void check_before_exec(void) {
    if (process.phase == PROCESS_RUNNING && site_counts_have_misuses()) frame_call(report_misuses, NULL);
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
