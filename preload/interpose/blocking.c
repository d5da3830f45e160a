// Parks a thread for the length of each libc call that a signal would cut short, or that threads idle in.
// One entry in assembly serves them all, since it passes the argument registers on untouched.

#include "interpose/blocking.h"

#include "arch_call.h"
#include "libc/next.h"
#include "malloc/allocation.h"
#include "os/syscall.h"
#include "process/process.h"
#include "safepoint/park.h"
#include "safepoint/request_signal.h"

// Newer architectures have only the forms with a mask.
#ifndef SYS_poll
#define SYS_poll SYS_ppoll
#define SYS_pause SYS_ppoll
#define SYS_epoll_wait SYS_epoll_pwait
#endif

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
    X(pthread_barrier_wait, 1, futex) X(pread, 4, pread64) X(pread64, 4, pread64)                            \
    X(__pread_chk, 5, pread64) X(__pread64_chk, 5, pread64) X(preadv2, 5, preadv2)                           \
    X(preadv64v2, 5, preadv2) X(pwritev2, 5, pwritev2) X(pwritev64v2, 5, pwritev2)
// clang-format on

struct blocking_function {
    struct next *next;
    int argument_count;
    long number;
};

struct parking {
    struct thread *thread;
    const struct call_frame *frame;
};

static void unpark(const struct parking *parking) {
    if (parking->thread) park_end(parking->thread, parking->frame);
}

long blocking_call(struct call_frame *frame, struct next *next, long number, long first_argument) {
    long (*function)(long, long, long, long, long, long, long) = (__typeof__(function))next_function(next);
    // Another preloaded library may stand between us and libc, and do anything.
    bool may_park = next->in_libc && process_is_attached() && !critical_depth;
    // The clean-up also runs when the thread is cancelled.
    __attribute__((cleanup(unpark))) struct parking parking = {may_park ? allocation_thread() : NULL, frame};
    if (parking.thread) park_begin(parking.thread, frame, number, first_argument);
    const long *a = frame->arguments;
    return function(a[0], a[1], a[2], a[3], a[4], a[5], frame_seventh_argument(frame));
}

NOINLINE long blocking_wait_for_signals(struct call_frame *frame, struct next *next, long *set) {
    sigset_t copy;
    *set = (long)request_signal_leave_out((const sigset_t *)*set, &copy);
    return blocking_call(frame, next, SYS_rt_sigtimedwait, *set);
}

__attribute__((used)) static long enter_blocking(struct call_frame *frame, void *datum) {
    const struct blocking_function *function = datum;
    frame_clear_arguments(frame, function->argument_count);
    if (function->number == SYS_rt_sigtimedwait)
        return blocking_wait_for_signals(frame, function->next, frame->arguments);
    // Those that sleep have other arguments too, but the kernel remembers them.
    return blocking_call(frame, function->next, function->number,
                         function->number == SYS_futex ? CALL_UNKNOWN : frame->arguments[0]);
}

#define X(function, arguments, call)                                                                         \
    DECLARE_NEXT(function);                                                                                  \
    __attribute__((used)) static const struct blocking_function wrapped_##function = {                       \
        &next_##function, arguments, SYS_##call};                                                            \
    FRAME_ENTRY(function, enter_blocking, wrapped_##function);
BLOCKING_FUNCTIONS(X)
#undef X
