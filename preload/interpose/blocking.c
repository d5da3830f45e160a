// Parks a thread for the length of each libc call that a signal would cut short, or that threads idle in.
// One entry in assembly serves them all, since it passes the argument registers on untouched.

#include "interpose/blocking.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "runtime/allocation.h"
#include "runtime/next.h"
#include "runtime/process.h"
#include "threads/park.h"

#include <sys/single_threaded.h>

// X(function, arguments, the system call that it blocks in). None of them allocates or calls back.
// clang-format off
#define BLOCKING_FUNCTIONS(X)                                                                                \
    X(read, 3, read) X(__read_chk, 4, read) X(readv, 3, readv) X(write, 3, write) X(writev, 3, writev)       \
    X(recv, 4, recvfrom) X(__recv_chk, 5, recvfrom) X(recvfrom, 6, recvfrom) X(__recvfrom_chk, 6, recvfrom)  \
    X(recvmsg, 3, recvmsg) X(recvmmsg, 5, recvmmsg) X(send, 4, sendto) X(sendto, 6, sendto)                  \
    X(sendmsg, 3, sendmsg) X(sendmmsg, 4, sendmmsg) X(accept, 3, accept) X(accept4, 4, accept4)              \
    X(connect, 3, connect) X(sendfile, 4, sendfile) X(sendfile64, 4, sendfile) X(splice, 6, splice)          \
    X(getrandom, 3, getrandom) X(poll, 3, poll) X(__poll_chk, 4, poll) X(ppoll, 4, ppoll)                    \
    X(__ppoll_chk, 5, ppoll) X(select, 5, pselect6) X(pselect, 6, pselect6) X(epoll_wait, 4, epoll_wait)     \
    X(epoll_pwait, 5, epoll_pwait) X(epoll_pwait2, 5, epoll_pwait2) X(nanosleep, 2, clock_nanosleep)         \
    X(clock_nanosleep, 4, clock_nanosleep) X(usleep, 1, clock_nanosleep) X(sleep, 1, clock_nanosleep)        \
    X(thrd_sleep, 2, clock_nanosleep) X(pause, 0, pause) X(sigsuspend, 1, rt_sigsuspend)                     \
    X(sigwait, 2, rt_sigtimedwait) X(sigwaitinfo, 2, rt_sigtimedwait) X(sigtimedwait, 3, rt_sigtimedwait)    \
    X(msgrcv, 5, msgrcv) X(msgsnd, 4, msgsnd) X(semop, 3, semtimedop) X(semtimedop, 4, semtimedop)           \
    X(sem_wait, 1, futex) X(sem_timedwait, 2, futex) X(sem_clockwait, 3, futex)                              \
    X(pthread_cond_wait, 2, futex) X(pthread_cond_timedwait, 3, futex) X(pthread_cond_clockwait, 4, futex)   \
    X(pthread_barrier_wait, 1, futex)
// clang-format on

struct blocking_function {
    struct next *next;
    int argument_count;
    long number;
};

static void leave(struct thread *const *thread) {
    if (*thread) thread_unpark(*thread);
}

long blocking_call(struct call_frame *frame, struct next *next, long number) {
    static _Atomic bool listening_since_threads;
    long (*function)(long, long, long, long, long, long, long) = (__typeof__(function))next_function(next);
    // Another preloaded library may stand between us and libc, and do anything.
    // The clean-up also runs when the thread is cancelled.
    __attribute__((cleanup(leave))) struct thread *thread =
        next->in_libc && process.started ? allocation_thread() : NULL;
    if (UNLIKELY(!__libc_single_threaded && !listening_since_threads) && process.active &&
        !process.sandboxed) {
        listening_since_threads = true;
        world_keep_listening();
    }
    if (thread)
        thread_park(
            thread, frame,
            (struct interrupted_call){number, interrupted_call_needs_start(number) ? clock_now() : 0});
    const long *a = frame->arguments;
    return function(a[0], a[1], a[2], a[3], a[4], a[5], frame->stack_argument);
}

bool blocking_is_system_call(long number) {
    static const short numbers[] = {SYS_nanosleep, SYS_select, SYS_semop,
#define X(function, arguments, call) SYS_##call,
                                    BLOCKING_FUNCTIONS(X)
#undef X
    };
    static _Atomic uint64_t set[8];
    static _Atomic bool filled;
    for (size_t i = 0; UNLIKELY(!filled) && i < COUNT_OF(numbers); i++)
        set[numbers[i] / 64] |= 1UL << numbers[i] % 64;
    if (UNLIKELY(!filled)) filled = true;
    return (unsigned long)number < 64 * COUNT_OF(set) && set[number / 64] >> number % 64 & 1;
}

__attribute__((used)) static long enter_blocking(struct call_frame *frame, void *datum) {
    const struct blocking_function *function = datum;
    frame_clear_arguments(frame, function->argument_count);
    return blocking_call(frame, function->next, function->number);
}

#define X(function, arguments, call)                                                                         \
    DECLARE_NEXT(function);                                                                                  \
    __attribute__((used)) static const struct blocking_function wrapped_##function = {                       \
        &next_##function, arguments, SYS_##call};                                                            \
    FRAME_ENTRY(function, enter_blocking, wrapped_##function);
BLOCKING_FUNCTIONS(X)
#undef X
