#include "os/clock.h"

#include "os/syscall.h"

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return clock_to_ns(time);
}

uint64_t clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_since_epoch(void) {
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(uint64_t ns) {
    struct timespec span = clock_from_ns(ns);
    SYSCALL(nanosleep, &span);
}
