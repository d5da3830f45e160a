// The plain walk: frame by frame, through any kind of frame. All calls need the lock.
#pragma once

#include "stacks/reach.h"
#include "stacks/stacks.h"

struct walk {
    unsigned depth; // how many sites are wanted
    unsigned count;
    bool truncated;
    bool crossed_signal;
    uintptr_t outermost_sp;
    uint32_t *sites; // innermost first; may be NULL
};

// Follows the learned rules, and leaves the stack to libunwind only if one of them says so.
void walk_by_rules(struct walk *walk, struct stack_origin origin, struct reach *reach);
void walk_by_libunwind(struct walk *walk, struct stack_origin origin, struct reach *reach);
