#include "mark/components.h"

// Until a node's component is known, its entry in of_node is OPEN plus the earliest visit it can reach.
#define OPEN (1U << 31)
#define UNVISITED UINT32_MAX

struct visit {
    uint32_t node, next_edge, own_entry;
};

struct search {
    const struct block_graph *graph;
    struct components *components;
    VECTOR(struct visit) path;
    // `order` has the open nodes as a stack at its start, and fills with finished ones from its end.
    uint32_t open_count, first_finished;
};

static bool enter(struct search *search, uint32_t node) {
    uint32_t entry = search->components->of_node[node] = OPEN | search->open_count;
    search->components->order[search->open_count++] = node;
    return VECTOR_PUSH(&search->path, (struct visit){node, search->graph->first_edges.items[node], entry});
}

static void close_component(struct search *search, uint32_t first_open) {
    uint32_t *order = search->components->order;
    uint32_t component = search->first_finished - (search->open_count - first_open);
    while (search->open_count > first_open) {
        uint32_t node = order[--search->open_count];
        order[--search->first_finished] = node;
        search->components->of_node[node] = component;
    }
}

static bool search_from(struct search *search, uint32_t start) {
    uint32_t *entries = search->components->of_node;
    if (!enter(search, start)) return false;
    while (search->path.count) {
        struct visit *visit = &search->path.items[search->path.count - 1];
        if (visit->next_edge == search->graph->first_edges.items[visit->node + 1]) {
            if (entries[visit->node] == visit->own_entry) close_component(search, visit->own_entry & ~OPEN);
            search->path.count--;
            continue;
        }
        uint32_t target = search->graph->edges.items[visit->next_edge];
        if (entries[target] == UNVISITED) {
            if (!enter(search, target)) return false;
            continue;
        }
        if (entries[target] & OPEN) entries[visit->node] = MIN(entries[visit->node], entries[target]);
        visit->next_edge++;
    }
    return true;
}

bool components_find(const struct block_graph *graph, struct components *components) {
    size_t count = graph->blocks.count;
    components->of_node = memory_map((2 * count + 1) * sizeof(uint32_t));
    if (!components->of_node) return false;
    components->order = components->of_node + count;
    __builtin_memset(components->of_node, 0xff, count * sizeof(uint32_t));
    struct search search = {.graph = graph, .components = components, .first_finished = (uint32_t)count};
    bool complete = true;
    for (uint32_t node = 0; node < count && complete; node++)
        if (components->of_node[node] == UNVISITED) complete = search_from(&search, node);
    VECTOR_FREE(&search.path);
    return complete;
}

void components_free(struct components *components) {
    memory_unmap(components->of_node);
    *components = (struct components){0};
}
