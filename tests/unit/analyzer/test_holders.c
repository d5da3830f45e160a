#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/dominators.h"
#include "analysis/holder_tree.h"

enum { SITES = 5, SEED = 20270102 };

static const uint32_t each_its_own[SITES] = {0, 1, 2, 3, 4};
static const struct block_likeness likeness = {.origin_of_site = each_its_own};

struct heap {
    GArray *blocks;
    GArray *edges;
    GArray *root_edges;
    struct heap_graph graph;
    struct holder_tree tree;
};

static int new_heap(void **state) {
    struct heap *heap = g_new0(struct heap, 1);
    heap->blocks = g_array_new(false, false, sizeof(struct leaks_node));
    heap->edges = g_array_new(false, false, sizeof(uint32_t));
    heap->root_edges = g_array_new(false, false, sizeof(struct heap_root_edge));
    *state = heap;
    return 0;
}

static int free_heap(void **state) {
    struct heap *heap = *state;
    holder_tree_clear(&heap->tree);
    heap_graph_clear(&heap->graph);
    g_array_unref(heap->blocks);
    g_array_unref(heap->edges);
    g_array_unref(heap->root_edges);
    g_free(heap);
    return 0;
}

static void add_block(struct heap *heap, uint32_t site, uint64_t size) {
    g_array_append_vals(heap->blocks, &(struct leaks_node){.site = site, .type = LEAKS_NONE, .size = size},
                        1);
}

// From the newest block.
static void add_edge(struct heap *heap, uint32_t target) {
    g_array_index(heap->blocks, struct leaks_node, heap->blocks->len - 1).edge_count++;
    g_array_append_val(heap->edges, target);
}

static void add_root_edge(struct heap *heap, uint32_t root, uint32_t block) {
    g_array_append_vals(heap->root_edges, &(struct heap_root_edge){root, block}, 1);
}

static void finish(struct heap *heap, uint32_t roots) {
    assert_true(heap_graph_init(&heap->graph, (void *)heap->blocks->data, heap->blocks->len,
                                (void *)heap->edges->data, (void *)heap->root_edges->data,
                                heap->root_edges->len, roots));
}

// Entries of 10 bytes from site 0, at the even indices, each followed by its 1-byte key from site 1.
static void add_list(struct heap *heap, uint32_t length, bool doubly_linked) {
    for (uint32_t i = 0; i < length; i++) {
        add_block(heap, 0, 10);
        if (i + 1 < length) add_edge(heap, 2 * i + 2);
        if (i > 0 && doubly_linked) add_edge(heap, 2 * i - 2);
        add_edge(heap, 2 * i + 1);
        add_block(heap, 1, 1);
    }
}

// Edges are near or far, and few or many, so that there are chains, trees and tangles.
static void add_random_graph(struct heap *heap, GRand *random) {
    int32_t count = g_rand_int_range(random, 1, 120);
    int32_t most_edges = g_rand_int_range(random, 1, 5);
    int32_t reach = g_rand_boolean(random) ? count : 4;
    for (int32_t i = 0; i < count; i++) {
        add_block(heap, (uint32_t)g_rand_int_range(random, 0, SITES),
                  (uint64_t)g_rand_int_range(random, 0, 99));
        for (int32_t edges = g_rand_int_range(random, i % 7 != 0, most_edges + 1); edges > 0; edges--)
            add_edge(heap, (uint32_t)((i + count + g_rand_int_range(random, -1, reach)) % count));
    }
    int32_t roots = g_rand_int_range(random, 1, 5);
    for (int32_t edges = g_rand_int_range(random, 0, 8); edges > 0; edges--)
        add_root_edge(heap, (uint32_t)g_rand_int_range(random, 0, roots),
                      (uint32_t)g_rand_int_range(random, 0, count));
    finish(heap, (uint32_t)roots);
}

// The reference: the bytes that are reachable if one vertex is taken out.
static uint64_t reachable_without(const struct heap_graph *graph, uint32_t removed) {
    uint32_t top = heap_graph_top(graph);
    bool *seen = g_new0(bool, top + 1);
    uint32_t *pending = g_new(uint32_t, top + 1);
    uint64_t bytes = 0;
    pending[0] = top;
    for (uint32_t count = 1; count > 0;) {
        struct heap_edges edges = heap_graph_edges(graph, pending[--count]);
        for (const uint32_t *edge = edges.begin; edge < edges.end; edge++) {
            if (*edge == removed || seen[*edge]) continue;
            seen[*edge] = true;
            pending[count++] = *edge;
            if (*edge < graph->block_count) bytes += graph->blocks[*edge].size;
        }
    }
    g_free(pending);
    g_free(seen);
    return bytes;
}

static void check_retained_sizes(struct heap *heap) {
    const struct heap_graph *graph = &heap->graph;
    uint32_t top = heap_graph_top(graph);
    g_autofree uint32_t *dominator = dominators_find(graph);
    uint64_t *retained = g_new0(uint64_t, top + 1);
    for (uint32_t block = 0; block < graph->block_count; block++)
        for (uint32_t above = block; dominator[above] != LEAKS_NONE; above = dominator[above])
            retained[above] += graph->blocks[block].size;
    uint64_t all = reachable_without(graph, LEAKS_NONE);
    for (uint32_t vertex = 0; vertex < top; vertex++)
        assert_int_equal(retained[vertex], all - reachable_without(graph, vertex));

    heap->tree = holder_tree_of_dominators(graph, graph->root_count / 2, likeness);
    uint64_t listed = 0;
    for (uint32_t i = 0; i < graph->root_count; i++) {
        const struct holder *root = g_ptr_array_index(heap->tree.holders, i);
        assert_int_equal(root->total.bytes - root->shared_bytes, retained[graph->block_count + i]);
        if (root->shared_bytes) assert_in_range(root->also_from, 0, graph->root_count - 1);
        listed += root->total.bytes;
    }
    assert_int_equal(listed, all);
    g_free(retained);
}

static void retained_sizes_match_a_plain_reference(G_GNUC_UNUSED void **state) {
    print_message("seed %d\n", SEED);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 3000; round++) {
        void *heap = NULL;
        new_heap(&heap);
        add_random_graph(heap, random);
        check_retained_sizes(heap);
        free_heap(&heap);
    }
}

static void a_long_list_folds_into_one_step(void **state) {
    struct heap *heap = *state;
    add_list(heap, 300000, false);
    add_root_edge(heap, 0, 0);
    finish(heap, 1);
    heap->tree = holder_tree_of_dominators(&heap->graph, 1, likeness);

    assert_int_equal(heap->tree.holders->len, 3);
    const struct holder *entries = heap->tree.largest->child;
    assert_int_equal(holder_shape(entries), SHAPE_LIST);
    assert_int_equal(entries->own.blocks, 300000);
    assert_int_equal(entries->total.bytes, 3300000);
    assert_int_equal(holder_shape(entries->child), SHAPE_SEPARATE);
    assert_int_equal(entries->child->site, 1);
}

static void a_list_held_at_both_ends_is_still_one_list(void **state) {
    struct heap *heap = *state;
    add_list(heap, 100, true);
    add_root_edge(heap, 0, 0);
    add_root_edge(heap, 0, 198);
    finish(heap, 1);
    heap->tree = holder_tree_of_dominators(&heap->graph, 1, likeness);

    assert_int_equal(holder_shape(heap->tree.largest->child), SHAPE_LIST);
    assert_int_equal(heap->tree.largest->child->own.blocks, 100);
    assert_int_equal(heap->tree.largest->shared_bytes, 0);
}

static void a_passing_stack_does_not_take_a_list_from_its_global(void **state) {
    struct heap *heap = *state;
    add_list(heap, 100, false);
    add_root_edge(heap, 0, 0);
    add_root_edge(heap, 1, 20);
    finish(heap, 2);
    heap->tree = holder_tree_of_dominators(&heap->graph, 1, likeness);

    const struct holder *global = heap->tree.largest;
    assert_null(global->sibling);
    assert_int_equal(global->root, 0);
    assert_int_equal(global->child->own.blocks, 100);
    assert_int_equal(global->shared_bytes, 90 * 11);
    assert_int_equal(global->also_from, 1);
}

static void a_path_is_the_shortest_and_has_only_the_blocks_on_it(void **state) {
    struct heap *heap = *state;
    add_list(heap, 100, true);
    g_array_index(heap->blocks, struct leaks_node, 2 * 95 + 1).site = 2;
    add_root_edge(heap, 0, 0);
    add_root_edge(heap, 1, 198);
    finish(heap, 2);
    heap->tree = holder_tree_of_paths(&heap->graph, 2, likeness, (bool[SITES]){[2] = true});

    const struct holder *tail = heap->tree.largest;
    assert_null(tail->sibling);
    assert_int_equal(tail->root, 1);
    assert_int_equal(tail->child->own.blocks, 5);
    assert_int_equal(tail->child->wanted.blocks, 0);
    assert_int_equal(tail->child->child->wanted.blocks, 1);
}

static void blocks_below_the_deepest_step_still_count(void **state) {
    enum { LENGTH = 1000 };
    struct heap *heap = *state;
    uint32_t origins[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++) {
        origins[i] = i;
        add_block(heap, i, 1);
        add_edge(heap, (i + 1) % LENGTH);
    }
    add_root_edge(heap, 0, 0);
    finish(heap, 1);
    heap->tree = holder_tree_of_dominators(&heap->graph, 1, (struct block_likeness){origins, NULL});
    assert_in_range(heap->tree.holders->len, 2, LENGTH / 10);
    assert_int_equal(heap->tree.largest->total.bytes, LENGTH);

    holder_tree_clear(&heap->tree);
    bool wanted[LENGTH] = {[LENGTH - 1] = true};
    heap->tree = holder_tree_of_paths(&heap->graph, 1, (struct block_likeness){origins, NULL}, wanted);
    const struct holder *deepest = g_ptr_array_index(heap->tree.holders, heap->tree.holders->len - 1);
    assert_int_equal(deepest->wanted.blocks, 1);
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, new_heap, free_heap)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retained_sizes_match_a_plain_reference),
        HEAP_TEST(a_long_list_folds_into_one_step),
        HEAP_TEST(a_list_held_at_both_ends_is_still_one_list),
        HEAP_TEST(a_passing_stack_does_not_take_a_list_from_its_global),
        HEAP_TEST(a_path_is_the_shortest_and_has_only_the_blocks_on_it),
        HEAP_TEST(blocks_below_the_deepest_step_still_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
