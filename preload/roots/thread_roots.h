// What threads hold, and which parts of their stacks are dead.
#pragma once

#include "procfs/mappings.h"
#include "roots/root_words.h"
#include "safepoint/world.h"

struct live_stack {
    struct range range; // empty if it is not known
    uintptr_t control, entry_sp;
    uint32_t tid;
    struct stack_origin origin; // sp is 0 if it is not known
    bool interrupted;
    uintptr_t link; // context_link(), if it was
};

struct thread_roots {
    VECTOR(struct live_stack) stacks;
    VECTOR(struct range) dead;
    // The TLS tables of threads that have ended. libc keeps them for reuse, but what they hold is stale.
    VECTOR(uintptr_t) dead_tables;
};

// In a stopped world, under os/fault.h. False if memory is short.
bool thread_roots_capture(struct thread_roots *roots, struct root_words *words, const struct world *world,
                          const struct mappings *mappings);

// Adds the unused part of each live stack to `dead`. This unwinds, and so is left to the snapshot.
bool thread_roots_trim(struct thread_roots *roots);

// Tells whether the address is in a thread's stack or static TLS, and whose. False if in neither.
bool thread_roots_locate(const struct thread_roots *roots, uintptr_t address, struct leaks_root *root);

// For a thread that is ending on a stack that the program gave. That stays a root, so the pointers in its
// dead frames are erased. Nothing else changes: programs measure how much of a stack was used.
void thread_roots_erase_dead_frames(struct range stack);

void thread_roots_free(struct thread_roots *roots);
