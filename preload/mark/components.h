// The strongly connected components of a graph, by Tarjan's algorithm without recursion.
#pragma once

#include "mark/block_graph.h"

struct components {
    uint32_t *of_node; // a component has the number of its first place in `order`
    uint32_t *order;   // the nodes, by component. Every edge leads forwards or stays in its component.
};

// False if memory is short. Free them in either case.
bool components_find(const struct block_graph *graph, struct components *components);
void components_free(struct components *components);
