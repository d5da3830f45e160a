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

uint64_t clock_now(void);
uint64_t clock_since_epoch(void);
void clock_sleep(uint64_t ns);
