// Go's code has no unwind tables, and runs on two stacks by turns: a goroutine's, and the thread's own.
// Scanned whole, their dead frames would keep nearly every block that C has returned. So Go's own records say
// where they end.
#pragma once

#include "safepoint/world.h"

struct go_dead_frames {
    struct range of_thread, of_goroutine; // either may be empty
};

// For a thread of a Go program, in a stopped world, under os/fault.h. It finds none unless Go's code is
// running.
struct go_dead_frames go_stacks_find_dead(struct caller caller, struct range thread_stack,
                                          uintptr_t live_from);
