// One thread at a time may stop the world, or advance a cycle. This lock comes before all others.
#pragma once

#include "safepoint/world.h"

void pause_lock(void);
bool pause_try_lock(void);
void pause_unlock(void);

// ---- With the lock held. Signals are held from the first of these until it is released. ----

// Calls work() on a roomy stack of the library's, and restores errno. The program's stack may be nearly full.
void pause_on_side_stack(void (*work)(void *), void *argument);
// The same, with descriptors to spare.
void pause_with_descriptors(void (*work)(void *), void *argument);

// The same, with the world stopped. `error` is -errno if it is not.
typedef void pause_work(const struct world *world, long error, void *argument);
void pause_world(struct caller caller, enum stop_kind kind, pause_work *work, void *argument);

// How long the world has been stopped.
struct pause_times {
    uint64_t total_ns, longest_ns;
};
extern HIDDEN struct pause_times pause_times;
