// A thread's previous stack. The next capture walks only until it joins it, and checks the rest by
// comparing words, which takes no look-ups and no load that waits for another.
//
// Only its thread uses it. All zeros is not an empty one: see previous_reset().
#pragma once

#include "arch_rule.h"
#include "stacks/depot.h"
#include "stacks/readable.h"

enum {
    // A walk that joins nothing goes this far past the depth, so that returning needs no new one at once.
    PREVIOUS_SLACK = 32,
    PREVIOUS_STEPS = LEAKS_DEPTH_MAX + PREVIOUS_SLACK,
    PREVIOUS_CHECKS_PER_STEP = 3,
    PREVIOUS_GROUP = 8, // checks are compared so many at a time
    PREVIOUS_CHECKS = 2 * PREVIOUS_CHECKS_PER_STEP * PREVIOUS_STEPS + 2 * PREVIOUS_GROUP,
};

// A word that the walk read: a return address, or a saved register that it depended on.
struct previous_check {
    const uintptr_t *slot;
    uintptr_t value;
};

// Of the frame that a checked return address leads to. Kept apart, since few are read.
struct previous_join {
    uintptr_t bp;  // 0 if the rest of the stack does not depend on it
    uint32_t rise; // of the frame that returns there: with another, the same slot means another stack pointer
    uint32_t frames; // its index in `frames`, or that of its nearest caller that is not left out
};

struct previous_frame {
    uint64_t hash; // of this location and all its callers in the previous
    uint32_t location;
    uint32_t check;
};

// A frame that has been walked, and is not in the previous stack yet.
struct previous_step {
    uintptr_t pc, anchor; // its return address as it lies on the stack, and the address above that
    const uintptr_t *bp;
    struct rule rule;
};

struct previous_stack {
    size_t depth;
    uint64_t depth_factor; // STACK_HASH_FACTOR to the power of the depth
    struct readable *readable;
    const struct previous_step *step_limit;
    size_t check_limit;

    size_t last;         // the innermost check
    size_t linked_count; // how many frames have a link
    uint32_t epoch;      // of those links
    bool complete;       // it starts at the outermost frame

    // Of the capture that is under way, which has no registers to spare.
    enum leaks_allocator allocator;
    uintptr_t origin_bp;
    uintptr_t readable_end;

    struct previous_step steps[PREVIOUS_STEPS];
    struct previous_check checks[PREVIOUS_CHECKS]; // outermost first, so their slots descend
    struct previous_join joins[PREVIOUS_CHECKS];   // of each check
    struct previous_frame frames[PREVIOUS_CHECKS]; // outermost first, from index 1
    frame_link links[PREVIOUS_CHECKS];             // of each frame
};

void previous_reset(struct previous_stack *previous, unsigned depth, struct readable *readable);

// Records the present stack in its place, and returns its hash. Returns 0 if that takes the plain walk.
uint64_t previous_follow(struct previous_stack *previous, enum leaks_allocator allocator, uintptr_t pc,
                         uintptr_t sp, uintptr_t bp);

// Adds that stack to the table. Needs the lock.
stack_id previous_store(struct previous_stack *previous, uint64_t hash);
