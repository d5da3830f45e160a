// All use of libunwind. Every call is made on the side stack (see guard.h).
//
// A pc is a return address. For an interrupted instruction, pass its address plus one.
#pragma once

#include "arch_rule.h"
#include "stacks/readable.h"
#include "stacks/stacks.h"

// The rule for a pc, without its location.
struct rule unwinder_learn(uintptr_t pc);

// Walks step by step, and calls `visit` with each frame until it returns false.
void unwinder_walk(struct stack_origin origin, struct readable *readable,
                   bool (*visit)(void *context, uintptr_t pc, uintptr_t sp), void *context);

// Drops what libunwind has cached about code that may be gone. Needs only the lock.
void unwinder_forget(void);
