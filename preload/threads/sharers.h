// Processes that clone(CLONE_VM) made. They run in our memory, but are no threads and cannot be stopped.
// These take no lock.
#pragma once

#include <sched.h>
#include <stdbool.h>

// By the flags of the call. A vfork child's parent does not stop before the child has left.
static inline bool sharers_come_of(unsigned long flags) {
    return (flags & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM;
}

// Around the call. `pid` is negative if it failed. Without the second, the sharer counts for ever.
void sharers_expect(void);
void sharers_add(int pid);

// Needs a descriptor.
bool sharers_exist(void);

// In a forked child.
void sharers_forget(void);
