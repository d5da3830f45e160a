#include "safepoint/system_calls.h"

#include "os/kernel_numbers.h"
#include "prelude/compiler.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stddef.h>
#include <time.h>

#define WAITS(name, ...) [SYS_##name] = {.waits = true, __VA_ARGS__}
#define READS(name, kind, ...)                                                                               \
    WAITS(name, .timeout = TIMEOUT_TO_RECEIVE, .data = (kind), .data_argument = 2, __VA_ARGS__)
#define WRITES(name, kind, ...)                                                                              \
    WAITS(name, .timeout = TIMEOUT_TO_SEND, .data = (kind), .data_argument = 2, __VA_ARGS__)

static const struct system_call calls[] = {
    READS(read, DATA_BUFFER),
    READS(pread64, DATA_BUFFER, .offset_argument = 4),
    READS(readv, DATA_VECTOR),
    READS(preadv, DATA_VECTOR, .offset_argument = 4),
    READS(preadv2, DATA_VECTOR, .offset_argument = 4, .flags_argument = 6),
    READS(recvfrom, DATA_BUFFER, .flags_argument = 4, .is_message = true),
    READS(recvmsg, DATA_MESSAGE, .flags_argument = 3, .is_message = true),
    READS(recvmmsg, DATA_MESSAGES, .flags_argument = 4, .is_message = true),
    WRITES(write, DATA_BUFFER),
    WRITES(pwrite64, DATA_BUFFER, .offset_argument = 4),
    WRITES(writev, DATA_VECTOR),
    WRITES(pwritev, DATA_VECTOR, .offset_argument = 4),
    WRITES(pwritev2, DATA_VECTOR, .offset_argument = 4, .flags_argument = 6),
    WRITES(sendto, DATA_BUFFER, .flags_argument = 4, .is_message = true),
    WRITES(sendmsg, DATA_MESSAGE, .flags_argument = 3, .is_message = true),
    WRITES(sendmmsg, DATA_MESSAGES, .flags_argument = 4, .is_message = true),
    WAITS(sendfile, .timeout = TIMEOUT_TO_SEND, .data = DATA_COUNT, .data_argument = 4),
    WAITS(copy_file_range, .data = DATA_COUNT, .data_argument = 5),
    WAITS(getrandom, .data = DATA_BUFFER, .data_argument = 1),
    WAITS(accept, .timeout = TIMEOUT_TO_RECEIVE),
    WAITS(accept4, .timeout = TIMEOUT_TO_RECEIVE),
    WAITS(connect, .timeout = TIMEOUT_TO_SEND),

    WAITS(nanosleep, .timeout = TIMEOUT_REMEMBERED),
    WAITS(clock_nanosleep, .timeout = TIMEOUT_REMEMBERED),
    WAITS(futex, .timeout = TIMEOUT_REMEMBERED),
    WAITS(restart_syscall, .timeout = TIMEOUT_REMEMBERED),
    WAITS(epoll_pwait, .timeout = TIMEOUT_MILLISECONDS, .timeout_argument = 4, .mask_argument = 5),
    WAITS(epoll_pwait2, .timeout = TIMEOUT_TIMESPEC, .timeout_argument = 4, .mask_argument = 5),
    WAITS(rt_sigtimedwait, .timeout = TIMEOUT_TIMESPEC, .timeout_argument = 3),
    WAITS(semtimedop, .timeout = TIMEOUT_TIMESPEC, .timeout_argument = 4),
    WAITS(io_getevents, .timeout = TIMEOUT_TIMESPEC, .timeout_argument = 5),
    WAITS(ppoll, .mask_argument = 4),
    WAITS(pselect6, .mask_argument = 6),
    WAITS(rt_sigsuspend, .mask_argument = 1),

    WAITS(semop),
    WAITS(msgrcv),
    WAITS(msgsnd),
    WAITS(mq_timedreceive),
    WAITS(mq_timedsend),
    WAITS(splice),
    WAITS(vmsplice),
    WAITS(tee),
    WAITS(wait4),
    WAITS(waitid),
    WAITS(flock),
    WAITS(fcntl),
    WAITS(openat),
    WAITS(ioctl),

#ifdef SYS_poll // newer architectures have only the forms with a mask
    WAITS(poll, .timeout = TIMEOUT_REMEMBERED),
    WAITS(epoll_wait, .timeout = TIMEOUT_MILLISECONDS, .timeout_argument = 4),
    WAITS(select),
    WAITS(pause),
#endif
};

bool system_call_may_wait(long number) {
    return (unsigned long)number < COUNT_OF(calls) && calls[number].waits;
}

bool system_call_has_timeout_argument(long number) {
    return system_call_may_wait(number) && calls[number].timeout_argument;
}

struct system_call system_call_describe(long number, const long *arguments) {
    if (!system_call_may_wait(number)) return (struct system_call){0};
    struct system_call call = calls[number];
    int operation = (int)arguments[1];
    bool is_timed = true;
    switch (number) {
    case SYS_clock_nanosleep: is_timed = !(operation & TIMER_ABSTIME); break;
#ifdef SYS_poll
    case SYS_poll: is_timed = (int)arguments[2] >= 0; break;
#endif
    case SYS_futex:
        // The operations that inherit priority are restarted whatever the handler says.
        call.waits =
            (operation & FUTEX_CMD_MASK) == FUTEX_WAIT || (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
        is_timed = call.waits && arguments[3];
        break;
    case SYS_fcntl: call.waits = operation == F_SETLKW || operation == F_OFD_SETLKW; break;
    default: break;
    }
    long timeout = call.timeout_argument ? arguments[call.timeout_argument - 1] : 0;
    if (call.timeout == TIMEOUT_MILLISECONDS) is_timed = (int)timeout >= 0;
    if (call.timeout == TIMEOUT_TIMESPEC) is_timed = timeout != 0;
    if (!is_timed) call.timeout = TIMEOUT_REPEATS;
    return call;
}

const uint64_t *system_call_mask(long number, const long *arguments) {
    int place = system_call_may_wait(number) ? calls[number].mask_argument : 0;
    const void *mask = place ? (const void *)arguments[place - 1] : NULL;
    // pselect6 has no argument left for the size, so it gets the address of both.
    return mask && number == SYS_pselect6 ? *(const uint64_t *const *)mask : mask;
}
