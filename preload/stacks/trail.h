// A thread's previous stack. The next capture walks only until it joins it, and checks the rest by
// comparing words, which takes no look-ups and no load that waits for another.
//
// Only its thread uses a trail. All zeros is not an empty one: see trail_reset().
#pragma once

#include "stacks/reach.h"
#include "stacks/rule.h"
#include "stacks/table.h"

enum {
    // A walk that joins nothing goes this far past the depth, so that returning needs no new one at once.
    TRAIL_SLACK = 32,
    TRAIL_STEPS = LEAKS_DEPTH_MAX + TRAIL_SLACK,
    TRAIL_CHECKS_PER_STEP = 3,
    TRAIL_GROUP = 8, // checks are compared so many at a time
    TRAIL_CHECKS = 2 * TRAIL_CHECKS_PER_STEP * TRAIL_STEPS + 2 * TRAIL_GROUP,
};

// A word that the walk read: a return address, or a saved register that it depended on.
struct trail_check {
    const uintptr_t *slot;
    uintptr_t value;
};

// Of the frame that a checked return address leads to. Kept apart, since few are read.
struct trail_join {
    uintptr_t bp;  // 0 if the rest of the stack does not depend on it
    size_t frames; // its index in `frames`, or that of its nearest caller that is not left out
};

struct trail_frame {
    uint64_t hash; // of this site and all its callers in the trail
    uint32_t site;
    uint32_t check;
};

// A frame that has been walked, and is not in the trail yet.
struct trail_step {
    uintptr_t pc, sp;
    const uintptr_t *bp;
    struct rule rule;
};

struct trail {
    size_t depth;
    uint64_t depth_factor; // STACK_HASH_FACTOR to the power of the depth
    struct reach *reach;
    const struct trail_step *step_limit;
    size_t check_limit;

    size_t last;         // the innermost check
    size_t linked_count; // how many frames have a link
    uint32_t generation; // of those links
    bool complete;       // it starts at the outermost frame

    // Of the capture that is under way, which has no registers to spare.
    enum leaks_allocator allocator;
    uintptr_t origin_bp;
    uintptr_t readable_end;

    struct trail_step steps[TRAIL_STEPS];
    struct trail_check checks[TRAIL_CHECKS]; // outermost first, so their slots descend
    struct trail_join joins[TRAIL_CHECKS];   // of each check
    struct trail_frame frames[TRAIL_CHECKS]; // outermost first, from index 1
    frame_link links[TRAIL_CHECKS];          // of each frame
};

void trail_reset(struct trail *trail, unsigned depth, struct reach *reach);

// Makes the trail the present stack, and returns its hash. Returns 0 if that takes the plain walk.
uint64_t trail_follow(struct trail *trail, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                      uintptr_t bp);

// Adds that stack to the table. Needs the lock.
stack_id trail_store(struct trail *trail, uint64_t hash);
