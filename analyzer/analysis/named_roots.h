// Gathers the words that point into the heap under the names a user knows: a variable, a thread's stack.
#pragma once

#include "analysis/heap_graph.h"
#include "symbols/symbolizer.h"

struct named_root {
    enum leaks_root_kind kind;
    char *name;                  // "session_cache", "the stack of thread 812 (worker)"
    const struct module *module; // of a global; else NULL
};

struct named_roots {
    GPtrArray *roots; // struct named_root *
    // The first roots: variables and the like, which say more than a stack that is only passing by.
    uint32_t lasting;
    struct heap_root_edge *edges;
    size_t edge_count;
};

struct named_roots named_roots_find(struct symbolizer *symbolizer, const struct process *process);
void named_roots_clear(struct named_roots *named);

// "global", "stack", "thread-local", "mapping", "kernel", "declared".
const char *named_root_kind(const struct named_root *root);
