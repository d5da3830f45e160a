// The user's functions that one machine frame stands for, whatever the optimiser did: those inlined in it,
// and those that it called and that left no frame because they ended in a tail call.
#pragma once

#include "symbols/symbolizer.h"

enum { CALL_STEP_MAX = 32 };

struct call_step {
    unsigned count;
    uint32_t gaps;       // bit i: more functions may be hidden just inside names[i]
    bool gap_after;      // or outside the last
    const char *names[]; // from plain_name(), innermost first
};

struct calls;

struct calls *calls_new(struct symbolizer *symbolizer);
void calls_free(struct calls *calls);

// `caller` is the last, not inlined, frame at its address. `callee` is that of the machine frame inside it,
// or NULL if that is `allocator`. Of the system's libraries only the function that the user called is named,
// and of the C and C++ runtime none. The step lives as long as `calls`.
// `is_startup` comes from the stack, since without debug symbols such a frame has no name to go by.
const struct call_step *calls_step(struct calls *calls, const struct process *process,
                                   const struct frame *caller, const struct frame *callee,
                                   const char *allocator, bool is_startup);
