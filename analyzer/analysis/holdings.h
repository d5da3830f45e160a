// Who holds the reachable memory of one process: its holder tree, with names for what the tree numbers.
#pragma once

#include "analysis/holder_tree.h"
#include "analysis/named_roots.h"
#include "analysis/result.h"

struct holdings {
    const struct result *result;
    const struct process *process; // it has a graph
    struct named_roots roots;
    struct holder_tree tree;
    struct leaks_amount total; // under all roots; of paths, the wanted blocks
    GPtrArray *ends;           // of paths: const struct holder * with wanted blocks, most bytes first
    // Private.
    struct heap_graph graph;
    uint32_t *origin_of_site;
    uint32_t *class_of_type;
};

// Fails only if the graph is too large.
struct holdings *holdings_new(const struct result *result, const struct process *process, GError **error);
void holdings_free(struct holdings *holdings);

// Each replaces `tree`, `total` and `ends`.
void holdings_find_largest(struct holdings *holdings);
// To the blocks of the site with this stack or, if that is NULL, of all sites with this id.
void holdings_find_paths(struct holdings *holdings, const char *id, const struct stack *stack);

const struct named_root *holdings_root(const struct holdings *holdings, uint32_t root);

// These describe the blocks of a step. The origin is NULL if their stack is empty, and the class if they
// are no C++ objects with a vtable.
const struct site *holdings_site(const struct holdings *holdings, const struct holder *step);
const struct frame *holdings_origin(const struct holdings *holdings, const struct holder *step);
const char *holdings_class(const struct holdings *holdings, const struct holder *step);
