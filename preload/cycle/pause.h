// One thread at a time may stop the world, or advance a cycle. This lock comes before all others.
#pragma once

#include "threads/world.h"

void pause_lock(void);
bool pause_try_lock(void);
void pause_unlock(void);

// Where the calling thread's registers are: one of the two. What lies below on its stack is dead.
struct caller {
    const struct call_frame *frame;
    const ucontext_t *context;
};

// ---- With the lock held ----

// Calls work() with signals blocked, on a roomy stack of the library's, and with descriptors to spare.
void pause_on_side_stack(void (*work)(void *), void *argument);

// The same, with the world stopped. `error` is -errno if it is not.
typedef void pause_work(const struct world *world, long error, void *argument);
void pause_world(struct caller caller, pause_work *work, void *argument);
