// Finds, for each block, the nearest vertex that lies on every path to it from the roots.
// Takes O(edges * log vertices) time on any graph, and does not recurse.
#pragma once

#include "analysis/heap_graph.h"

// The immediate dominator of each vertex; LEAKS_NONE for the top vertex and for what it does not reach.
// Release with g_free().
uint32_t *dominators_find(const struct heap_graph *graph);
