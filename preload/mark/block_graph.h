// Some of the heap's blocks, numbered in address order, with the pointers between them.
// For a stopped world or a snapshot, under os/fault.h.
#pragma once

#include "base/vector.h"
#include "mark/marks.h"
#include "procfs/touched_pages.h"

// All zeros is an empty graph. Nodes and edges are numbered in 32 bits.
struct block_graph {
    VECTOR(uintptr_t) blocks;
    VECTOR(uint32_t) first_edges; // for each node, and one more
    VECTOR(uint32_t) edges;
    struct marks members;
    uint32_t *ranks; // for each word of `members` that is not 0: how many nodes come before it
    bool failed;     // memory was short
};

// In rising order of address.
void block_graph_add(struct block_graph *graph, uintptr_t start);
// Finds the edges. False if memory was short at any time.
bool block_graph_connect(struct block_graph *graph, const struct touched_pages *touched);
void block_graph_free(struct block_graph *graph);

// The node that the word points into, or LEAKS_NONE.
uint32_t block_graph_find(const struct block_graph *graph, uintptr_t word);
struct block block_graph_block(const struct block_graph *graph, uint32_t node);
