#include "attached.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "safepoint/park.h"
#include "safepoint/request_signal.h"
#include "threads/sharers.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// What a stop made of one thread.
struct sighting {
    struct test_thread *of;
    struct stopped_thread thread;
    uint32_t state;
    long progress;
    bool complete, moved;
};

static void look(const struct world *world, long error, void *argument) {
    struct sighting *sighting = argument;
    sighting->complete = !error && world->complete;
    if (!sighting->of) return;
    sighting->thread = *world_find(world, (uint64_t)sighting->of->tid);
    sighting->state = sighting->thread.record->state;
    sighting->progress = sighting->of->progress;
    clock_sleep(5 * MILLISECOND);
    sighting->moved = sighting->of->progress != sighting->progress;
}

static struct sighting stop_and_see(struct test_thread *thread, enum stop_kind kind) {
    struct sighting sighting = {.of = thread};
    attached_pause(kind, look, &sighting);
    return sighting;
}

static void assert_answered_by_signal(struct sighting sighting) {
    assert_true(sighting.complete && sighting.thread.was_signalled);
    assert_int_equal(sighting.thread.progress, STOP_ANSWERED);
    assert_false(sighting.moved);
}

static void spin(struct test_thread *thread) {
    while (!thread->should_end) thread->progress++;
}

static void a_running_thread_stands_still_and_then_goes_on(void **state) {
    (void)state;
    struct test_thread thread = {0};
    test_thread_start(&thread, spin);
    struct sighting sighting = stop_and_see(&thread, STOP_LEAVING_CALLS);
    assert_answered_by_signal(sighting);
    assert_non_null(sighting.thread.caller.context);
    assert_int_equal(sighting.state, THREAD_SIGNALLED);
    assert_true(range_contains(signal_stack_range(&sighting.thread.record->signal_stack),
                               (uintptr_t)sighting.thread.caller.context));
    assert_int_equal(sighting.thread.record->state, THREAD_RUNNING);
    test_thread_await_progress(&thread, sighting.progress + 1);
    test_thread_end(&thread);
}

static int ends[2];

static long read_while_parked(struct call_frame *frame, void *argument) {
    struct test_thread *thread = argument;
    char byte;
    park_begin(thread_current, frame, SYS_read, CALL_UNKNOWN);
    thread->progress = 1;
    long result = SYSCALL(read, ends[0], &byte, 1);
    park_end(thread_current, frame);
    thread->progress = 1 + result;
    return result;
}

static void sleep_parked(struct test_thread *thread) {
    frame_call(read_while_parked, thread);
}

static void start_parked(struct test_thread *thread, void (*run)(struct test_thread *)) {
    assert_int_equal(pipe(ends), 0);
    test_thread_start(thread, run);
    test_thread_await_progress(thread, 1);
    test_thread_await_sleep(thread);
}

static void end_parked(struct test_thread *thread) {
    assert_int_equal(write(ends[1], "x", 1), 1);
    test_thread_end(thread);
    assert_int_equal(thread->progress, 2);
    close(ends[0]), close(ends[1]);
}

static void a_parked_thread_is_left_asleep_unless_its_call_is_to_end(void **state) {
    (void)state;
    struct test_thread thread = {0};
    start_parked(&thread, sleep_parked);
    struct sighting sighting = stop_and_see(&thread, STOP_LEAVING_CALLS);
    assert_true(sighting.complete && !sighting.thread.was_signalled && sighting.thread.caller.frame);
    assert_int_equal(sighting.thread.progress, STOP_PARKED);
    assert_int_equal(sighting.thread.call.number, SYS_read);
    assert_int_equal(sighting.state, THREAD_HELD);
    assert_int_equal(sighting.thread.record->state, THREAD_PARKED);
    assert_answered_by_signal(stop_and_see(&thread, STOP_ENDING_CALLS));
    end_parked(&thread);
}

static void wake_and_look(const struct world *world, long error, void *sighting) {
    SYSCALL(write, ends[1], "x", 1);
    look(world, error, sighting);
}

static void a_parked_thread_that_wakes_waits_for_the_world(void **state) {
    (void)state;
    struct test_thread thread = {0};
    struct sighting sighting = {.of = &thread};
    start_parked(&thread, sleep_parked);
    attached_pause(STOP_LEAVING_CALLS, wake_and_look, &sighting);
    assert_int_equal(sighting.progress, 1);
    assert_false(sighting.moved);
    end_parked(&thread);
}

static long park_and_leave(struct call_frame *frame, void *unused) {
    (void)unused;
    park_begin(thread_current, frame, SYS_read, CALL_UNKNOWN);
    return 0;
}

static void spin_while_seeming_parked(struct test_thread *thread) {
    frame_call(park_and_leave, NULL);
    spin(thread);
}

static void sleep_elsewhere_while_seeming_parked(struct test_thread *thread) {
    char byte;
    frame_call(park_and_leave, NULL);
    thread->progress = 1;
    thread->progress = 1 + read(ends[0], &byte, 1);
}

static void a_thread_that_only_seems_parked_is_signalled(void **state) {
    (void)state;
    struct test_thread running = {0}, sleeping = {0};
    test_thread_start(&running, spin_while_seeming_parked);
    test_thread_await_progress(&running, 1);
    assert_answered_by_signal(stop_and_see(&running, STOP_LEAVING_CALLS));
    test_thread_end(&running);
    start_parked(&sleeping, sleep_elsewhere_while_seeming_parked);
    assert_answered_by_signal(stop_and_see(&sleeping, STOP_LEAVING_CALLS));
    end_parked(&sleeping);
}

static void do_nothing(int signal) {
    (void)signal;
}

static void no_thread_is_left_parked_while_there_is_a_foreign_handler(void **state) {
    (void)state;
    struct test_thread thread = {0};
    start_parked(&thread, sleep_parked);
    sigaction(SIGPWR, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    assert_answered_by_signal(stop_and_see(&thread, STOP_LEAVING_CALLS));
    sigaction(SIGPWR, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    end_parked(&thread);
}

static void hold_a_lock_until_signalled(struct test_thread *thread) {
    static struct lock lock;
    lock_acquire(&lock, RANK_MEMORY);
    thread->progress = 1;
    while (!critical_holds_signals) continue;
    thread->progress = 2;
    lock_release(&lock, RANK_MEMORY);
    while (!thread->should_end) continue;
}

static void a_thread_stops_only_outside_its_critical_section(void **state) {
    (void)state;
    struct test_thread thread = {0};
    test_thread_start(&thread, hold_a_lock_until_signalled);
    test_thread_await_progress(&thread, 1);
    struct sighting sighting = stop_and_see(&thread, STOP_LEAVING_CALLS);
    assert_answered_by_signal(sighting);
    assert_int_equal(sighting.progress, 2);
    test_thread_end(&thread);
}

static void sleep_parked_with_the_signal_blocked(struct test_thread *thread) {
    signal_mask_block(REQUEST_SIGNAL_BIT);
    sleep_parked(thread);
}

static void sleep_with_the_signal_blocked(struct test_thread *thread) {
    char byte;
    signal_mask_block(REQUEST_SIGNAL_BIT);
    thread->progress = 1;
    thread->progress = 1 + read(ends[0], &byte, 1);
}

static void a_thread_that_blocks_the_signal_stops_only_if_it_is_parked(void **state) {
    (void)state;
    struct test_thread parked = {0}, unparked = {0};
    start_parked(&parked, sleep_parked_with_the_signal_blocked);
    assert_true(stop_and_see(&parked, STOP_LEAVING_CALLS).complete);
    end_parked(&parked);
    start_parked(&unparked, sleep_with_the_signal_blocked);
    assert_false(stop_and_see(&unparked, STOP_LEAVING_CALLS).complete);
    struct sighting again = stop_and_see(&unparked, STOP_LEAVING_CALLS);
    assert_true(!again.complete && again.thread.is_unreachable);
    end_parked(&unparked);
}

static void a_signal_that_cannot_be_queued_is_not_waited_for(void **state) {
    (void)state;
    struct test_thread thread = {0};
    struct rlimit limit;
    test_thread_start(&thread, spin);
    getrlimit(RLIMIT_SIGPENDING, &limit);
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, limit.rlim_max});
    struct sighting sighting = stop_and_see(&thread, STOP_LEAVING_CALLS);
    setrlimit(RLIMIT_SIGPENDING, &limit);
    assert_true(!sighting.complete && sighting.thread.is_unreachable);
    test_thread_end(&thread);
}

static int wait_for_flag(void *flag) {
    while (!*(_Atomic bool *)flag) continue;
    return 0;
}

static void the_world_is_incomplete_while_another_process_shares_its_memory(void **state) {
    (void)state;
    static _Alignas(16) char stack[4096];
    _Atomic bool done = false;
    sharers_expect();
    int child = clone(wait_for_flag, stack + sizeof stack, CLONE_VM | SIGCHLD, &done);
    sharers_add(child);
    bool was_complete = stop_and_see(NULL, STOP_LEAVING_CALLS).complete;
    done = true;
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_false(was_complete);
    assert_true(stop_and_see(NULL, STOP_LEAVING_CALLS).complete);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_running_thread_stands_still_and_then_goes_on),
        cmocka_unit_test(a_parked_thread_is_left_asleep_unless_its_call_is_to_end),
        cmocka_unit_test(a_parked_thread_that_wakes_waits_for_the_world),
        cmocka_unit_test(a_thread_that_only_seems_parked_is_signalled),
        cmocka_unit_test(no_thread_is_left_parked_while_there_is_a_foreign_handler),
        cmocka_unit_test(a_thread_stops_only_outside_its_critical_section),
        cmocka_unit_test(a_thread_that_blocks_the_signal_stops_only_if_it_is_parked),
        cmocka_unit_test(a_signal_that_cannot_be_queued_is_not_waited_for),
        cmocka_unit_test(the_world_is_incomplete_while_another_process_shares_its_memory),
    };
    return cmocka_run_group_tests(tests, attached_set_up, NULL);
}
