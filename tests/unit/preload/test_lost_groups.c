#include "random_heap.h"

#include "heap/site_counts.h"
#include "mark/components.h"
#include "mark/lost_groups.h"

enum { NODES_MAX = 120, ROUNDS = 200 };

static struct touched_pages touched;
static bool reaches[NODES_MAX][NODES_MAX];

static struct block_graph connect_all(struct graph graph) {
    struct block_graph lost = {0};
    memset(reaches, 0, sizeof reaches);
    for (size_t i = 0; i < graph.count; i++) {
        block_graph_add(&lost, (uintptr_t)graph.nodes[i].start);
        graph_reach(graph, i, reaches[i]);
    }
    assert_true(block_graph_connect(&lost, &touched));
    return lost;
}

static void components_are_the_mutually_reachable_in_holder_order(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct graph graph = graph_make(1 + random_below(NODES_MAX), 10 + random_below(50), 4);
        struct block_graph lost = connect_all(graph);
        struct components components = {0};
        assert_true(components_find(&lost, &components));
        for (size_t a = 0; a < graph.count; a++) {
            for (size_t b = 0; b < graph.count; b++) {
                assert_int_equal(components.of_node[a] == components.of_node[b],
                                 reaches[a][b] && reaches[b][a]);
                if (reaches[a][b]) assert_true(components.of_node[a] <= components.of_node[b]);
            }
        }
        components_free(&components);
        block_graph_free(&lost);
        graph_free(graph);
    }
}

static bool is_head(struct graph graph, size_t node) {
    for (size_t other = 0; other < graph.count; other++)
        if (reaches[other][node] && !reaches[node][other]) return false;
    return true;
}

static void assert_every_group_hangs_from_a_head(const struct lost_groups *folded) {
    bool held[NODES_MAX] = {0};
    for (size_t i = 0; i < folded->groups.count; i++)
        held[i] = folded->groups.items[i].group.head != LEAKS_NONE;
    for (size_t pass = 0; pass < folded->groups.count; pass++)
        VECTOR_EACH (edge, &folded->edges) held[edge->held] |= held[edge->holder];
    for (size_t i = 0; i < folded->groups.count; i++) assert_true(held[i]);
}

static void each_block_is_counted_once_as_a_head_or_as_held(void **state) {
    (void)state;
    enum { SITES = 6, SITE_LIMIT = SITES + 2 };
    for (int round = 0; round < ROUNDS; round++) {
        struct graph graph = graph_make(1 + random_below(NODES_MAX), 10 + random_below(50), SITES);
        struct block_graph lost = connect_all(graph);
        struct leaks_amount expected[SITE_LIMIT][2] = {0};
        struct leaks_amount found[SITE_LIMIT][2] = {0};
        for (size_t i = 0; i < graph.count; i++)
            amount_add(&expected[graph.nodes[i].site][is_head(graph, i)], 1, graph.nodes[i].size);
        struct lost_groups folded = {0};
        assert_true(lost_groups_fold(&lost, &folded));
        VECTOR_EACH (entry, &folded.groups) {
            const struct leaks_group *group = &entry->group;
            amount_add(&found[group->site][group->head != LEAKS_NONE], group->lost.blocks, group->lost.bytes);
        }
        assert_memory_equal(found, expected, sizeof found);
        assert_every_group_hangs_from_a_head(&folded);
        lost_groups_free(&folded);
        block_graph_free(&lost);
        graph_free(graph);
    }
}

int main(void) {
    touched_pages_open(&touched);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_are_the_mutually_reachable_in_holder_order),
        cmocka_unit_test(each_block_is_counted_once_as_a_head_or_as_held),
    };
    return cmocka_run_group_tests(tests, random_heap_set_up, NULL);
}
