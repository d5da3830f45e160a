// The reachable blocks of a process and their roots as one directed graph, over the arrays of a saved file.
//
// Vertices are the blocks, then the roots, then one top vertex that points to every root. A root here is
// what a user would name, such as a whole global array, and so may point to many blocks.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/leaks_file.h"

// Vertices and edges are counted in 32 bits.
#define HEAP_GRAPH_LIMIT (UINT32_MAX - 2)

struct heap_root_edge {
    uint32_t root; // counts from zero
    uint32_t block;
};

struct heap_graph {
    const struct leaks_node *blocks; // borrowed
    const uint32_t *block_edges;     // borrowed
    uint32_t block_count;
    uint32_t root_count;
    uint32_t *root_edges; // of the roots, then of the top vertex
    uint32_t *first_edge; // by vertex, in both edge arrays taken as one
};

struct heap_edges {
    const uint32_t *begin;
    const uint32_t *end;
};

// The arrays must agree with each other, as the reader has made sure. False if the graph is over the limit.
bool heap_graph_init(struct heap_graph *graph, const struct leaks_node *blocks, size_t block_count,
                     const uint32_t *block_edges, const struct heap_root_edge *root_edges,
                     size_t root_edge_count, uint32_t root_count);
void heap_graph_clear(struct heap_graph *graph);

// Zeroed, and on huge pages where possible, because graph searches use it at random. Release with g_free().
uint32_t *heap_graph_new_array(size_t count);

static inline uint32_t heap_graph_top(const struct heap_graph *graph) {
    return graph->block_count + graph->root_count;
}

static inline struct heap_edges heap_graph_edges(const struct heap_graph *graph, uint32_t vertex) {
    uint32_t first = graph->first_edge[vertex];
    const uint32_t *begin = vertex < graph->block_count
                                ? graph->block_edges + first
                                : graph->root_edges + (first - graph->first_edge[graph->block_count]);
    return (struct heap_edges){begin, begin + (graph->first_edge[vertex + 1] - first)};
}

// One bit for each vertex, so that it stays in the cache. Release with g_free().
uint8_t *heap_graph_new_marks(const struct heap_graph *graph);

// False if the vertex was marked already.
static inline bool heap_graph_mark(uint8_t *marks, uint32_t vertex) {
    uint8_t bit = (uint8_t)(1U << vertex % 8);
    if (marks[vertex / 8] & bit) return false;
    marks[vertex / 8] |= bit;
    return true;
}

// A breadth-first search from the roots: every vertex that it reached, with a shortest path to it.
struct heap_search {
    uint32_t count;
    uint32_t *order;  // the vertices, each after the one that led to it; the top vertex is left out
    uint32_t *parent; // by place in `order`: the place of the vertex that led to it, or LEAKS_NONE for a root
};

// All that the first `preferred_roots` roots reach is found before the other roots are tried.
struct heap_search heap_graph_search(const struct heap_graph *graph, uint32_t preferred_roots);
void heap_search_clear(struct heap_search *search);
