#include "dump/graph.h"

#include "procfs/task.h"

struct root_listing {
    const struct block_graph *graph;
    const struct roots *roots;
    struct writer *writer;
};

static void write_root_at(const struct root_listing *listing, uintptr_t where) {
    struct leaks_root root = {.kind = LEAKS_ROOT_GLOBAL,
                              .node = block_graph_find(listing->graph, scan_word_at(where))};
    if (root.node == LEAKS_NONE) return;
    if (!stack_module_locate(where, &root.place) &&
        !thread_roots_locate(&listing->roots->threads, where, &root)) {
        root.kind = LEAKS_ROOT_MAPPING;
        root.place = mappings_find(&listing->roots->mappings, where)->range.start;
    }
    writer_append(listing->writer, &root, sizeof root);
}

static void write_roots_at(const uintptr_t *places, size_t count, void *listing) {
    for (size_t i = 0; i < count; i++) write_root_at(listing, places[i]);
}

static void write_roots_in(struct range range, void *listing) {
    scan_range(range, write_roots_at, listing);
}

static void write_roots(const struct block_graph *graph, struct roots *roots, struct writer *writer) {
    writer_open_record(writer, LEAKS_ROOTS);
    roots_each_range(roots, write_roots_in, &(struct root_listing){graph, roots, writer});
    VECTOR_EACH (word, &roots->words.list) {
        struct leaks_root root = {word->kind, block_graph_find(graph, word->word), word->place};
        if (root.node != LEAKS_NONE) writer_append(writer, &root, sizeof root);
    }
}

static void write_threads(const struct roots *roots, uint32_t pid, struct writer *writer) {
    writer_open_record(writer, LEAKS_THREADS);
    VECTOR_EACH (stack, &roots->threads.stacks) {
        struct leaks_thread thread = {.tid = stack->tid};
        task_read_name((int)pid, (int)stack->tid, thread.name, sizeof thread.name);
        writer_append(writer, &thread, sizeof thread);
    }
}

void graph_write(struct block_graph *reachable, struct roots *roots, uint32_t pid, struct catalog *catalog,
                 struct writer *writer) {
    writer->failed |= !block_graph_connect(reachable, &roots->touched);
    if (writer->failed) return;
    writer_open_record(writer, LEAKS_NODES);
    for (uint32_t index = 0; index < reachable->blocks.count; index++) {
        struct block block = block_graph_block(reachable, index);
        uint32_t word = block_word(&block);
        const uint32_t *first_edge = reachable->first_edges.items + index;
        struct leaks_node node = {.site = catalog_site_index(catalog, word_site(word)),
                                  .type = catalog_type_index(catalog, &block),
                                  .size = block_size(&block, word),
                                  .edge_count = first_edge[1] - first_edge[0]};
        writer_append(writer, &node, sizeof node);
    }
    WRITER_ADD_VECTOR(writer, LEAKS_NODE_EDGES, &reachable->edges);
    write_roots(reachable, roots, writer);
    write_threads(roots, pid, writer);
}
