#include "os/clock.h"

#include "os/lock.h"
#include "os/seccomp.h"
#include "os/syscall.h"

static clock_reader *fast_reader;

void clock_read_through(clock_reader *reader) {
    fast_reader = reader;
}

// libc's function makes the system call itself where the kernel has no faster way.
static uint64_t read_clock(clockid_t clock) {
    struct timespec time = {0};
    if (fast_reader && (clock == CLOCK_MONOTONIC_COARSE || !seccomp_filters))
        fast_reader(clock, &time);
    else
        SYSCALL(clock_gettime, clock, &time);
    return clock_to_ns(time);
}

uint64_t clock_now(void) {
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    return now ? now : clock_now_roughly();
}

uint64_t clock_now_roughly(void) {
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

uint64_t clock_of_process(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t clock_since_epoch(void) {
    return read_clock(CLOCK_REALTIME);
}

// nanosleep would make the kernel forget what is left of a sleep that our signal has interrupted.
void clock_sleep(uint64_t ns) {
    _Atomic uint32_t never = 0;
    futex_wait(&never, 0, MAX(ns, 1));
}
