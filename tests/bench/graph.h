// A live heap for the scan and stall benchmarks: a chain of 56-byte nodes, each with three
// random edges. With -DBDWGC (link -lgc) the nodes come from the Boehm collector.
#pragma once

#include <stdio.h>

#include "bench.h"
#ifdef BDWGC
#define GC_THREADS
#include <gc.h>
#define malloc GC_MALLOC
#define free GC_FREE
#endif

struct node {
    struct node *previous, *edge[3];
    uint64_t data[3];
};
static struct node *volatile newest;

static void build_graph(size_t count) {
#ifdef BDWGC
    GC_INIT();
    GC_disable();
#endif
    struct node **all = malloc(count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = malloc(sizeof **all);
        *all[i] = (struct node){.previous = newest};
        newest = all[i];
    }
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            next_random(&random);
            all[i]->edge[k] = all[(random >> 33) % count];
            all[i]->data[k] = random;
        }
    free(all);
#ifdef BDWGC
    GC_enable();
#endif
}
