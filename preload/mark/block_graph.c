#include "mark/block_graph.h"

#include "mark/block_scan.h"

void block_graph_add(struct block_graph *graph, uintptr_t start) {
    if (!graph->ranks && !graph->failed && marks_create(&graph->members))
        graph->ranks = memory_map((page_map.bytes / GRANULE / 64 + 1) * sizeof *graph->ranks);
    graph->failed |= !graph->ranks || graph->blocks.count >= INT32_MAX || !VECTOR_PUSH(&graph->blocks, start);
    if (graph->failed) return;
    size_t word = marks_position(start) / 64;
    if (!graph->members.bits[word]) graph->ranks[word] = (uint32_t)graph->blocks.count - 1;
    marks_add(&graph->members, start);
}

uint32_t block_graph_find(const struct block_graph *graph, uintptr_t word) {
    struct block block;
    if (!graph->ranks || !block_find(word, &block) || !marks_contain(&graph->members, block.start) ||
        !block_is_kept_by(&block, word))
        return LEAKS_NONE;
    size_t position = marks_position(block.start);
    uint64_t before = graph->members.bits[position / 64] & ((1UL << position % 64) - 1);
    return graph->ranks[position / 64] + (uint32_t)__builtin_popcountl(before);
}

struct block block_graph_block(const struct block_graph *graph, uint32_t node) {
    struct block block;
    if (!block_find(graph->blocks.items[node], &block)) __builtin_unreachable();
    return block;
}

static void add_edge(struct block_graph *graph, uint32_t target) {
    if (target == LEAKS_NONE) return;
    size_t count = graph->edges.count;
    if (count > graph->first_edges.items[graph->first_edges.count - 1] &&
        graph->edges.items[count - 1] == target)
        return;
    graph->failed |= count >= UINT32_MAX || !VECTOR_PUSH(&graph->edges, target);
}

static void add_edges(const uintptr_t *places, size_t count, void *graph) {
    for (size_t i = 0; i < count; i++) add_edge(graph, block_graph_find(graph, scan_word_at(places[i])));
}

bool block_graph_connect(struct block_graph *graph, const struct touched_pages *touched) {
    if (graph->failed || !VECTOR_RESERVE(&graph->first_edges, graph->blocks.count + 1)) return false;
    for (uint32_t node = 0; node < graph->blocks.count && !graph->failed; node++) {
        graph->first_edges.items[graph->first_edges.count++] = (uint32_t)graph->edges.count;
        struct block block = block_graph_block(graph, node);
        block_scan(touched, &block, add_edges, graph);
    }
    graph->first_edges.items[graph->first_edges.count++] = (uint32_t)graph->edges.count;
    return !graph->failed;
}

void block_graph_free(struct block_graph *graph) {
    VECTOR_FREE(&graph->blocks);
    VECTOR_FREE(&graph->first_edges);
    VECTOR_FREE(&graph->edges);
    marks_destroy(&graph->members);
    memory_unmap(graph->ranks);
    *graph = (struct block_graph){0};
}
