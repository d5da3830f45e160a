// Time in nanoseconds. May be called anywhere.
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND 1000000UL
#define SECOND 1000000000UL

static inline uint64_t clock_to_ns(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec clock_from_ns(uint64_t ns) {
    return (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
}

// The program may replace clock_gettime, as libfaketime does. Until this is given libc's own, each reading is
// a system call.
typedef int clock_reader(clockid_t clock, struct timespec *time);
void clock_read_through(clock_reader *reader);

uint64_t clock_now(void);
// Cheaper, and behind clock_now() as far as the kernel's own ticks are.
uint64_t clock_now_roughly(void);

uint64_t clock_since_epoch(void);
// The processor time that all threads have used.
uint64_t clock_of_process(void);

// May return early.
void clock_sleep(uint64_t ns);
