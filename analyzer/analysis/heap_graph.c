#include "analysis/heap_graph.h"

#include <glib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20, PREFETCH_DISTANCE = 16 };

uint32_t *heap_graph_new_array(size_t count) {
    uint32_t *array = g_new0(uint32_t, count + 1);
    size_t size = count * sizeof *array;
    size_t skipped = -(uintptr_t)array % HUGE_PAGE_SIZE;
    if (size >= skipped + HUGE_PAGE_SIZE)
        madvise((char *)array + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    return array;
}

static void add_roots(struct heap_graph *graph, const struct heap_root_edge *edges, uint32_t edge_count) {
    uint32_t *first = graph->first_edge + graph->block_count;
    uint32_t block_edge_count = first[0];
    uint32_t roots = graph->root_count;
    graph->root_edges = heap_graph_new_array((size_t)edge_count + roots);

    // A counting sort. Each entry is the end of a root's edges at first, and their start once they are in.
    for (uint32_t i = 0; i < edge_count; i++) first[edges[i].root]++;
    for (uint32_t root = 0; root < roots; root++) first[root + 1] += first[root];
    for (uint32_t i = edge_count; i-- > 0;)
        graph->root_edges[--first[edges[i].root] - block_edge_count] = edges[i].block;

    for (uint32_t root = 0; root < roots; root++)
        graph->root_edges[edge_count + root] = graph->block_count + root;
    first[roots + 1] = first[roots] + roots;
}

bool heap_graph_init(struct heap_graph *graph, const struct leaks_node *blocks, size_t block_count,
                     const uint32_t *block_edges, const struct heap_root_edge *root_edges,
                     size_t root_edge_count, uint32_t root_count) {
    static const uint32_t no_edges[1];
    *graph = (struct heap_graph){.blocks = blocks,
                                 .block_edges = block_edges ? block_edges : no_edges,
                                 .block_count = (uint32_t)block_count,
                                 .root_count = root_count};
    if (block_count + root_count > HEAP_GRAPH_LIMIT) return false;

    graph->first_edge = heap_graph_new_array(block_count + root_count + 2);
    uint64_t edge_count = 0;
    for (size_t block = 0; block < block_count; block++) {
        edge_count += blocks[block].edge_count;
        graph->first_edge[block + 1] = (uint32_t)edge_count;
    }
    if (edge_count + root_edge_count + root_count > HEAP_GRAPH_LIMIT) {
        heap_graph_clear(graph);
        return false;
    }
    add_roots(graph, root_edges, (uint32_t)root_edge_count);
    return true;
}

void heap_graph_clear(struct heap_graph *graph) {
    g_free(graph->root_edges);
    g_free(graph->first_edge);
    *graph = (struct heap_graph){0};
}

uint8_t *heap_graph_new_marks(const struct heap_graph *graph) {
    return g_new0(uint8_t, heap_graph_top(graph) / 8 + 1);
}

static void search_from(const struct heap_graph *graph, uint32_t first_root, uint32_t end_root, uint8_t *seen,
                        struct heap_search *search) {
    uint32_t *order = search->order;
    uint32_t count = search->count;
    for (uint32_t root = first_root; root < end_root; root++) {
        search->parent[count] = LEAKS_NONE;
        order[count++] = graph->block_count + root;
    }
    for (uint32_t place = search->count; place < count; place++) {
        if (count - place > PREFETCH_DISTANCE) {
            __builtin_prefetch(&graph->first_edge[order[place + PREFETCH_DISTANCE]]);
            __builtin_prefetch(heap_graph_edges(graph, order[place + PREFETCH_DISTANCE / 2]).begin);
        }
        struct heap_edges edges = heap_graph_edges(graph, order[place]);
        for (const uint32_t *edge = edges.begin; edge < edges.end; edge++) {
            if (!heap_graph_mark(seen, *edge)) continue;
            search->parent[count] = place;
            order[count++] = *edge;
        }
    }
    search->count = count;
}

struct heap_search heap_graph_search(const struct heap_graph *graph, uint32_t preferred_roots) {
    uint32_t vertices = heap_graph_top(graph);
    struct heap_search search = {.order = heap_graph_new_array(vertices),
                                 .parent = heap_graph_new_array(vertices)};
    uint8_t *seen = heap_graph_new_marks(graph);
    search_from(graph, 0, preferred_roots, seen, &search);
    search_from(graph, preferred_roots, graph->root_count, seen, &search);
    g_free(seen);
    return search;
}

void heap_search_clear(struct heap_search *search) {
    g_free(search->order);
    g_free(search->parent);
    *search = (struct heap_search){0};
}
