// The calls are made by the raw instruction with their numbers in a variable, so no wrapper helps.
#include "attached.h"

#include "os/clock.h"
#include "os/syscall.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MS = 40, TRANSFER_BYTES = 1 << 20 };

struct call {
    long number, arguments[ARGUMENT_REGISTERS];
    long result;
    uint64_t took_ns;
};

static void make_call(struct test_thread *thread) {
    struct call *call = thread->argument;
    uint64_t began = clock_now();
    thread->progress = 1;
    call->result = arch_syscall(call->number, call->arguments);
    call->took_ns = clock_now() - began;
    thread->progress = 2;
    while (!thread->should_end) usleep(1000);
}

static void start_call(struct test_thread *thread, struct call *call) {
    *thread = (struct test_thread){.argument = call};
    test_thread_start(thread, make_call);
    test_thread_await_progress(thread, 1);
    test_thread_await_sleep(thread);
}

static void do_nothing(const struct world *world, long error, void *argument) {
    (void)world, (void)error, (void)argument;
}

// Stops come more often than any time-out, so one that began again each time would never end.
static void stop_until_it_returns(struct test_thread *thread) {
    for (; thread->progress < 2; usleep(1000)) attached_pause(STOP_LEAVING_CALLS, do_nothing, NULL);
    test_thread_end(thread);
}

static void a_wait_ends_when_its_time_is_up(void **state) {
    (void)state;
    struct timespec span = clock_from_ns(MS * MILLISECOND), counted_down = span;
    struct epoll_event event;
    uint64_t none = 0, awaited = SIGNAL_BIT(SIGPWR);
    _Atomic uint32_t word = 0;
    int poller = epoll_create1(0), ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 2 * MS * 1000}, sizeof(struct timeval));
    const struct call calls[] = {
        {SYS_nanosleep, {(long)&span}, .result = 0},
        {SYS_ppoll, {0, 0, (long)&counted_down, (long)&none, sizeof none}, .result = 0},
        {SYS_epoll_pwait, {poller, (long)&event, 1, MS, (long)&none, sizeof none}, .result = 0},
        {SYS_futex, {(long)&word, 0, 0, (long)&span}, .result = -ETIMEDOUT},
        {SYS_rt_sigtimedwait, {(long)&awaited, 0, (long)&span, sizeof awaited}, .result = -EAGAIN},
        {SYS_read, {ends[0], (long)&event, 1}, .result = -EAGAIN},
#ifdef SYS_poll
        {SYS_poll, {0, 0, MS}, .result = 0},
        {SYS_epoll_wait, {poller, (long)&event, 1, MS}, .result = 0},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct test_thread thread;
        struct call call = calls[i];
        start_call(&thread, &call);
        stop_until_it_returns(&thread);
        assert_int_equal(call.result, calls[i].result);
        assert_true(call.took_ns >= MS * MILLISECOND);
    }
}

static char data[TRANSFER_BYTES];

static void a_write_is_finished(void **state) {
    (void)state;
    static char received[TRANSFER_BYTES];
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    for (size_t i = 0; i < sizeof data; i++) data[i] = (char)(i % 251);
    struct test_thread thread;
    struct call call = {SYS_write, {ends[1], (long)data, sizeof data}, .result = 0};
    start_call(&thread, &call);
    for (long done = 0, got; done < TRANSFER_BYTES; done += got) {
        attached_pause(STOP_LEAVING_CALLS, do_nothing, NULL);
        assert_true((got = read(ends[0], received + done, (size_t)(TRANSFER_BYTES - done))) > 0);
    }
    test_thread_end(&thread);
    assert_int_equal(call.result, TRANSFER_BYTES);
    assert_memory_equal(received, data, sizeof data);
}

static volatile uintptr_t handler_sp;

static void note_stack(int signal) {
    (void)signal;
    handler_sp = stack_pointer();
}

static void send_signal(const struct world *world, long error, void *thread) {
    (void)world, (void)error;
    SYSCALL(tgkill, getpid(), ((struct test_thread *)thread)->tid, SIGUSR1);
}

// The signal comes during a stop, or afterwards, while our handler goes on with the call.
static long interrupt(struct call call, int flags, bool during_stop, int end_with) {
    struct test_thread thread;
    attached_sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_stack, .sa_flags = flags});
    handler_sp = 0;
    start_call(&thread, &call);
    attached_pause(STOP_LEAVING_CALLS, during_stop ? send_signal : do_nothing, &thread);
    while (!during_stop && task_read_call((uint64_t)thread.tid).number == SYS_futex) usleep(100);
    if (!during_stop) test_thread_await_sleep(&thread), send_signal(NULL, 0, &thread);
    while (!handler_sp) usleep(100);
    if (end_with >= 0) assert_int_equal(write(end_with, "x", 1), 1);
    test_thread_end(&thread);
    assert_true(thread.id - handler_sp < 64 << 10); // the thread's own stack lies just below its id
    return call.result;
}

static void the_programs_signal_does_to_a_call_what_it_would_have_done(void **state) {
    (void)state;
    const struct timespec long_time = {1000, 0};
    const uint64_t none = 0;
    for (int during_stop = 0; during_stop < 2; during_stop++) {
        int ends[2];
        char byte;
        assert_int_equal(pipe(ends), 0);
        struct call read_call = {SYS_read, {ends[0], (long)&byte, 1}, .result = 0};
        assert_int_equal(interrupt(read_call, 0, during_stop, -1), -EINTR);
        assert_int_equal(interrupt(read_call, SA_RESTART, during_stop, ends[1]), 1);
        const struct call always_ended[] = {{SYS_nanosleep, {(long)&long_time}, .result = 0},
                                            {SYS_ppoll, {0}, .result = 0},
                                            {SYS_rt_sigsuspend, {(long)&none, sizeof none}, .result = 0}};
        for (size_t i = 0; i < COUNT_OF(always_ended); i++)
            assert_int_equal(interrupt(always_ended[i], SA_RESTART, during_stop, -1), -EINTR);
        struct call write_call = {SYS_write, {ends[1], (long)data, sizeof data}, .result = 0};
        assert_in_range(interrupt(write_call, SA_RESTART, during_stop, -1), 1, TRANSFER_BYTES - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_ends_when_its_time_is_up),
        cmocka_unit_test(a_write_is_finished),
        cmocka_unit_test(the_programs_signal_does_to_a_call_what_it_would_have_done),
    };
    return cmocka_run_group_tests(tests, attached_set_up, NULL);
}
