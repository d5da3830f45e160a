// Decides which words a walk may read, so that wrong unwind tables or a corrupt stack end it without a fault.
#pragma once

#include "os/memory.h"
#include "prelude/compiler.h"

enum { READABLE_PAGES = 32 };

struct readable {
    struct range stack; // the thread's own; empty if it is not known
    bool confined;      // to that stack
    // Pages of other stacks that were readable. Sound tables lead only to the stack in use, so an entry that
    // has been unmapped since does no harm unless they lead astray as well.
    uintptr_t pages[READABLE_PAGES];
};

// Whether the word may be read by a walk that has passed a frame whose stack pointer is `sp`.
bool readable_allows(struct readable *readable, uintptr_t sp, uintptr_t address);

static inline bool readable_load(struct readable *readable, uintptr_t sp, uintptr_t address,
                                 uintptr_t *value) {
    if (!readable_allows(readable, sp, address)) return false;
    *value = *(const uintptr_t *)address;
    return true;
}
