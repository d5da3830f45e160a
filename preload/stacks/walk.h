// The plain walk: frame by frame, through any kind of frame. All calls need the lock.
#pragma once

#include "stacks/readable.h"
#include "stacks/stacks.h"

// A word that decided where the walk went.
struct walk_read {
    uintptr_t slot; // 0 for the bp register of the origin
    uintptr_t value;
};
enum { WALK_READS_MAX = 2 * LEAKS_DEPTH_MAX };

struct walk {
    unsigned depth;          // how many locations are wanted
    uint32_t *locations;     // innermost first; may be NULL
    struct walk_read *reads; // in the order of their use; may be NULL
    // Results:
    unsigned count;
    unsigned read_count;
    bool repeatable; // from the same pc and sp, the same reads mean the same stack
    bool truncated;
    bool crossed_signal;
    uintptr_t outermost_sp;
};

// Follows the learned rules, and leaves the stack to libunwind only if one of them says so.
void walk_by_rules(struct walk *walk, struct stack_origin origin, struct readable *readable);
void walk_by_libunwind(struct walk *walk, struct stack_origin origin, struct readable *readable);
