// A symbolized allocation stack.
#pragma once

#include "symbols/symbolizer.h"

struct stack {
    const struct frame **frames; // innermost first, inlined ones included, the allocator not
    uint32_t count;              // may be 0
    uint32_t shown;              // the frames before the start-up code
    uint32_t own;                // the frame to point at: the user's own, else the first outside the runtime
    enum leaks_allocator allocator;
    bool truncated;
};

// Sets `shown` and `own` from the rest.
void stack_find_landmarks(struct stack *stack);

// "malloc", "_Znwm".
const char *stack_allocator_symbol(const struct stack *stack);

// Compare the shown frames as a reader would, so one source built twice gives equal stacks. They take a
// struct stack.
guint stack_hash(gconstpointer stack);
gboolean stack_equal(gconstpointer a, gconstpointer b);
