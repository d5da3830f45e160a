#include "random_heap.h"

#include "stack_oracle.h"

#include <stdlib.h>

struct heap_cache test_cache;
static uint64_t random_state;

int random_heap_set_up(void **state) {
    (void)state;
    random_state = oracle_seed();
    size_classes_init();
    return 0;
}

size_t random_below(size_t limit) {
    return oracle_random(&random_state) % limit;
}

void *test_allocate(size_t size, size_t alignment, stack_id site) {
    void *pointer = heap_allocate(&test_cache, &(struct heap_request){size, alignment, site, false});
    assert_non_null(pointer);
    return pointer;
}

void test_release(void *pointer) {
    struct block block = {0};
    assert_true(block_find((uintptr_t)pointer, &block));
    atomic_store(block.word, 0);
    heap_release(&test_cache, &block);
}

static int by_address(const void *a, const void *b) {
    return ((const struct graph_node *)a)->start < ((const struct graph_node *)b)->start ? -1 : 1;
}

// Each edge has its own third of the block, so that none overwrites another.
static void store_edge(struct graph_node *node, const struct graph_node *target) {
    size_t room = node->size / GRAPH_EDGES_MAX;
    size_t offsets[] = {0, 0, random_below(target->size), target->size};
    uint64_t word = (uintptr_t)target->start + offsets[random_below(COUNT_OF(offsets))];
    if (random_below(4) == 0) word |= (uint64_t)0xfffc << 48;
    size_t place = node->edge_count * room + random_below(room - sizeof word + 1);
    memcpy(node->start + place, &word, sizeof word);
}

struct graph graph_make(size_t count, size_t percent, size_t sites) {
    struct graph graph = {count, calloc(count, sizeof *graph.nodes)};
    for (struct graph_node *node = graph.nodes; node < graph.nodes + count; node++) {
        size_t spread = random_below(2000) == 0 ? 900000 : random_below(50) == 0 ? 5000 : 100;
        node->size = GRAPH_EDGES_MAX * sizeof(void *) + random_below(spread);
        node->site = (stack_id)(2 + random_below(sites));
        node->start = test_allocate(node->size, GRANULE, node->site);
    }
    qsort(graph.nodes, count, sizeof *graph.nodes, by_address);
    for (struct graph_node *node = graph.nodes; node < graph.nodes + count; node++) {
        for (int i = 0; i < GRAPH_EDGES_MAX; i++) {
            if (random_below(100) >= percent) continue;
            size_t target = random_below(count);
            store_edge(node, &graph.nodes[target]);
            node->edges[node->edge_count++] = target;
        }
    }
    return graph;
}

void graph_free(struct graph graph) {
    for (size_t i = 0; i < graph.count; i++) test_release(graph.nodes[i].start);
    free(graph.nodes);
}

void graph_reach(struct graph graph, size_t from, bool *reached) {
    size_t *stack = malloc((graph.count + 1) * sizeof *stack);
    size_t depth = 0;
    reached[from] = true;
    stack[depth++] = from;
    while (depth) {
        const struct graph_node *node = &graph.nodes[stack[--depth]];
        for (size_t i = 0; i < node->edge_count; i++) {
            if (!reached[node->edges[i]]) stack[depth++] = node->edges[i];
            reached[node->edges[i]] = true;
        }
    }
    free(stack);
}
