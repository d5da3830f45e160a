// A heap without the rest of the library, and random graphs of blocks in it.
#pragma once

#include "heap/heap.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// A group set-up for cmocka. It prints the seed.
int random_heap_set_up(void **state);
size_t random_below(size_t limit);

extern struct heap_cache test_cache;
void *test_allocate(size_t size, size_t alignment, stack_id site);
void test_release(void *pointer);

enum { GRAPH_EDGES_MAX = 3 };

struct graph_node {
    char *start;
    size_t size;
    stack_id site;
    size_t edge_count, edges[GRAPH_EDGES_MAX];
};

struct graph {
    size_t count;
    struct graph_node *nodes; // in address order
};

// Edges are stored plain, interior, one past the end, tagged and unaligned. `percent` is the chance of each.
struct graph graph_make(size_t count, size_t percent, size_t sites);
void graph_free(struct graph graph);

// The plain reference: sets a flag for each node that can be reached from this one, itself included.
void graph_reach(struct graph graph, size_t from, bool *reached);
