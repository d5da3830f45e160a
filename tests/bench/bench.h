// Shared by the benchmark programs.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

// Keeps the compiler from deleting an allocation, or from turning the call before it into a jump.
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Only the high bits are good.
static inline uint64_t next_random(uint64_t *state) {
    return *state = *state * 6364136223846793005U + 1442695040888963407U;
}

// From 2^low up to 2^high, with each power of two as likely as the next.
static inline size_t random_size(uint64_t *state, unsigned low, unsigned high) {
    size_t base = (size_t)1 << (low + (next_random(state) >> 33) % (high - low));
    return base + (next_random(state) >> 33) % base;
}

// Allocates at the end of a chain of calls that spells `path`, so that each path has a stack of its own.
static __attribute__((noinline, unused)) void *allocate_along(uint64_t path, int depth, size_t size) {
    void *block;
    if (depth == 0) {
        block = malloc(size);
        ESCAPE(block);
    } else if (path & 1) {
        block = allocate_along(path >> 1, depth - 1, size);
        __asm__ volatile("# odd");
    } else {
        __asm__ volatile("# even");
        block = allocate_along(path >> 1, depth - 1, size);
        ESCAPE(block);
    }
    return block;
}
