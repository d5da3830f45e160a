// Folds a heap graph into a tree that is small enough to read. Under each root, blocks that have the same
// origin, class and holder make one step, and so does a whole list or tree of them.
#pragma once

#include "analysis/heap_graph.h"

#include <glib.h>

// A root, or a step below one.
struct holder {
    struct holder *parent;  // NULL for a root
    struct holder *child;   // the largest
    struct holder *sibling; // the next smaller
    uint32_t root;
    uint32_t depth;             // 0 for a root
    uint32_t also_from;         // of a root that shares blocks: another root that reaches some; or LEAKS_NONE
    uint32_t origin;            // of the blocks; LEAKS_NONE for a root
    uint32_t class;             // likewise
    uint32_t site;              // one of their sites: the one with most of the bytes, if any has
    struct leaks_amount own;    // the blocks of this step
    struct leaks_amount total;  // with all below it
    struct leaks_amount wanted; // those of `own` that holder_tree_of_paths() was asked about
    uint64_t shared_bytes;      // of `total`: those that more than one root reaches
    uint32_t entries;           // blocks that were reached from outside this step
    uint32_t branches;          // forks in the links between its blocks
};

// What makes blocks alike. The numbers mean nothing to the tree.
struct block_likeness {
    const uint32_t *origin_of_site;
    const uint32_t *class_of_type; // a block without a type has the class LEAKS_NONE
};

struct holder_tree {
    GPtrArray *holders;     // struct holder *: the roots in order, then each step after its parent
    struct holder *largest; // the first of the roots that hold anything
};

// A block goes under its immediate dominator, so total.bytes - shared_bytes is a root's retained size.
// A block that several roots reach goes under the nearest. `preferred_roots` is as for heap_graph_search().
struct holder_tree holder_tree_of_dominators(const struct heap_graph *graph, uint32_t preferred_roots,
                                             struct block_likeness likeness);

// Only the blocks on the shortest paths to those of the wanted sites, each under the one before it.
struct holder_tree holder_tree_of_paths(const struct heap_graph *graph, uint32_t preferred_roots,
                                        struct block_likeness likeness, const bool *site_is_wanted);

void holder_tree_clear(struct holder_tree *tree);

// The steps from below the root down to `last`. The caller frees the array.
GPtrArray *holder_steps_to(const struct holder *last);

// Walks, depth first from root->child, the steps that hold enough of a root's memory to be listed.
const struct holder *holder_next_listed(const struct holder *step);

// How the blocks of a step point to each other.
enum shape { SHAPE_SEPARATE, SHAPE_LIST, SHAPE_LISTS, SHAPE_LINKED };
enum shape holder_shape(const struct holder *step);
