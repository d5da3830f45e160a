// Captures stacks, and compares them with those of libgcc's unwinder.
#pragma once

#include "stacks/stacks.h"

// Gives the calling thread a cache. Without `bounded` it is not told where the thread's stack is.
void oracle_adopt(bool bounded);
void oracle_set_depth(unsigned depth);

// Each takes the stack of its caller.
stack_id oracle_capture(enum leaks_allocator allocator);
// Counts a mismatch if libgcc sees another stack. May be called in a signal handler.
stack_id oracle_check(enum leaks_allocator allocator);

// Returns the count, and starts it again.
unsigned oracle_take_mismatches(void);

// The same for equal stacks, and almost surely different for others.
uint64_t oracle_fingerprint(stack_id id);

// LEAKSWEEP_SEED, if that is set. It is printed.
uint64_t oracle_seed(void);
uint64_t oracle_random(uint64_t *state);

// Calls itself `levels` deep, through frames of many kinds that `path` chooses, and then calls `leaf`.
void oracle_descend(uint64_t path, unsigned levels, void (*leaf)(void));

// Enough captures for a cache to build its shortcuts, and to take a stack for a frequent one.
enum { ORACLE_WARM = 800 };

#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
