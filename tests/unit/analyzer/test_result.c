#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/baseline_update.h"
#include "leaks_builder.h"

enum { SEED = 5, ROUNDS = 300, MOST_GROUPS = 24, SITE_COUNT = 10 };
#define HEAD(site, head, blocks, bytes)                                                                      \
    {                                                                                                        \
        site, head, LEAKS_NONE, 0, {                                                                         \
            blocks, bytes                                                                                    \
        }                                                                                                    \
    }
#define HELD(site, blocks, bytes) HEAD(site, LEAKS_NONE, blocks, bytes)

static void add_process(GString *file, const char *path, enum leaks_outcome outcome) {
    builder_process(file, (struct leaks_process){.pid = 7, .outcome = outcome}, path, "", SITE_COUNT);
}

static struct result *result_of(GString *file) {
    struct judge *judge = judge_new(&(struct judge_options){.leak_status = STATUS_NEW_LEAKS}, NULL);
    return result_new(builder_recording(file), symbolizer_new(NULL, false), judge);
}

static void release(struct result *result) {
    struct result parts = *result;
    result_free(result);
    judge_free((struct judge *)parts.judge);
    symbolizer_free(parts.symbolizer);
    recording_free((struct recording *)parts.recording);
}

static const struct leak *leak_at(const struct result *result, guint index) {
    assert_true(index < result->leaks->len);
    return result->leaks->pdata[index];
}

static void held_blocks_count_under_their_holder(G_GNUC_UNUSED void **state) {
    GString *file = builder_new();
    add_process(file, "/app", LEAKS_EXITED);
    BUILDER_TABLE(file, LEAKS_GROUPS, struct leaks_group, HEAD(0, 0, 1, 50), HEAD(1, 1, 1, 8), HELD(2, 2, 40),
                  HELD(3, 3, 30));
    BUILDER_TABLE(file, LEAKS_GROUP_EDGES, struct leaks_group_edge, {1, 2}, {2, 3}, {3, 2});
    struct result *result = result_of(file);
    assert_int_equal(result->leaks->len, 2);
    assert_int_equal(leak_at(result, 0)->total.bytes, 78);
    assert_int_equal(leak_at(result, 0)->direct.bytes, 8);
    assert_int_equal(leak_at(result, 0)->parts->len, 2);
    assert_int_equal(leak_at(result, 1)->total.bytes, 50);
    assert_int_equal(result->ruling.status, STATUS_NEW_LEAKS);
    release(result);
}

static void a_cycle_of_several_sites_is_one_leak(G_GNUC_UNUSED void **state) {
    GString *file = builder_new();
    add_process(file, "/app", LEAKS_EXITED);
    BUILDER_TABLE(file, LEAKS_GROUPS, struct leaks_group, {0, 1, LEAKS_NONE, 2, {2, 16}},
                  {1, 1, LEAKS_NONE, 2, {4, 64}});
    struct result *result = result_of(file);
    assert_int_equal(result->leaks->len, 1);
    assert_int_equal(leak_at(result, 0)->cycles, 2);
    assert_int_equal(leak_at(result, 0)->cycle_blocks, 6);
    release(result);
}

static void processes_share_a_leak(G_GNUC_UNUSED void **state) {
    GString *file = builder_new();
    for (uint64_t i = 1; i <= 3; i++) {
        add_process(file, "/app", LEAKS_EXITED);
        BUILDER_TABLE(file, LEAKS_GROUPS, struct leaks_group, HEAD(4, 0, i, 10 * i));
    }
    struct result *result = result_of(file);
    assert_int_equal(result->leaks->len, 1);
    assert_int_equal(leak_at(result, 0)->total.bytes, 60);
    assert_int_equal(leak_at(result, 0)->hits->len, 3);
    assert_int_equal(g_array_index(leak_at(result, 0)->hits, struct leak_hit, 2).amount.bytes, 30);
    release(result);
}

static void an_unchecked_process_is_not_clean(G_GNUC_UNUSED void **state) {
    GString *file = builder_new();
    add_process(file, "/app", LEAKS_TURNED_OFF);
    add_process(file, "/app", LEAKS_STATIC);
    struct result *result = result_of(file);
    assert_int_equal(result->checked, 1);
    assert_int_equal(result->ruling.status, STATUS_UNCHECKED);
    release(result);
}

enum trouble { LEAKS = 1, DOUBLE_FREE = 2, CRASH = 4, COMMAND_FAILS = 8, RECLAIMS = 16 };
enum { COMMAND_STATUS = 3 };

static int status_with(unsigned troubles, struct judge_options options,
                       const struct baseline_update *update) {
    GString *file = builder_new();
    add_process(file, "/app", LEAKS_EXITED);
    if (troubles & LEAKS) BUILDER_TABLE(file, LEAKS_GROUPS, struct leaks_group, HEAD(0, 0, 1, 50));
    if (troubles & DOUBLE_FREE)
        BUILDER_TABLE(file, LEAKS_MISUSES, struct leaks_misuse, {LEAKS_DOUBLE_FREE, 0, 1});
    if (troubles & CRASH) add_process(file, "/app", LEAKS_KILLED);
    struct recording *recording = builder_recording(file);
    recording->run =
        (struct leaks_run){troubles & COMMAND_FAILS ? COMMAND_STATUS : 0, (troubles & RECLAIMS) != 0};
    struct result *result = result_new(recording, symbolizer_new(NULL, false), judge_new(&options, NULL));
    int status = result_with_sequel(result, (struct sequel){.update = update}).ruling.status;
    release(result);
    return status;
}

static void the_first_status_that_applies_wins(G_GNUC_UNUSED void **state) {
    const struct judge_options run = {.leak_status = 7, .wraps_command = true};
    const struct judge_options report = {.leak_status = 7, .allow_unchecked = true};
    assert_int_equal(status_with(COMMAND_FAILS | LEAKS | CRASH, run, NULL), COMMAND_STATUS);
    assert_int_equal(status_with(RECLAIMS | LEAKS | CRASH, run, NULL), STATUS_CLEAN);
    assert_int_equal(status_with(LEAKS | CRASH, run, NULL), 7);
    assert_int_equal(status_with(DOUBLE_FREE | CRASH, run, NULL), 7);
    assert_int_equal(status_with(CRASH, run, NULL), STATUS_UNCHECKED);
    assert_int_equal(status_with(COMMAND_FAILS | LEAKS, report, NULL), 7);
    assert_int_equal(status_with(COMMAND_FAILS | CRASH, report, NULL), STATUS_CLEAN);
}

static void an_update_accepts_only_what_it_lists(G_GNUC_UNUSED void **state) {
    const struct judge_options run = {.leak_status = STATUS_NEW_LEAKS, .wraps_command = true};
    const struct baseline_update whole = {0};
    const struct baseline_update partial = {.leaves_unchecked = true};
    assert_int_equal(status_with(LEAKS | CRASH, run, &whole), STATUS_CLEAN);
    assert_int_equal(status_with(LEAKS | CRASH, run, &partial), STATUS_UNCHECKED);
    assert_int_equal(status_with(LEAKS | DOUBLE_FREE, run, &whole), STATUS_NEW_LEAKS);
    assert_int_equal(status_with(LEAKS | COMMAND_FAILS, run, &whole), COMMAND_STATUS);
}

static void a_clean_process_opens_no_module(G_GNUC_UNUSED void **state) {
    GString *file = builder_new();
    add_process(file, "/app", LEAKS_EXITED);
    struct result *result = result_of(file);
    g_autoptr(GPtrArray) before = symbolizer_problems(result->symbolizer);
    assert_int_equal(result_all_sites(result)->len, SITE_COUNT);
    g_autoptr(GPtrArray) after = symbolizer_problems(result->symbolizer);
    assert_int_equal(before->len, 0);
    assert_int_equal(after->len, 1);
    release(result);
}

static void every_lost_block_counts_once_in_any_graph(G_GNUC_UNUSED void **state) {
    print_message("seed %d\n", SEED);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t count = 1 + g_rand_int(random) % MOST_GROUPS;
        struct leaks_group groups[MOST_GROUPS];
        struct leaks_group_edge edges[MOST_GROUPS];
        for (uint32_t i = 0; i < count; i++) {
            uint32_t head = g_rand_boolean(random) ? LEAKS_NONE : g_rand_int(random) % count;
            groups[i] =
                (struct leaks_group)HEAD(g_rand_int(random) % SITE_COUNT, head, 1, UINT64_C(1) << 2 * i);
            edges[i] = (struct leaks_group_edge){g_rand_int(random) % count, g_rand_int(random) % count};
        }
        GString *file = builder_new();
        add_process(file, "/app", LEAKS_EXITED);
        builder_record(file, LEAKS_GROUPS, groups, count * sizeof *groups);
        builder_record(file, LEAKS_GROUP_EDGES, edges, count * sizeof *edges);
        struct result *result = result_of(file);
        assert_int_equal(result->totals[LEAK_NEW].amount.blocks, count);
        assert_int_equal(result->totals[LEAK_NEW].amount.bytes, ((UINT64_C(1) << 2 * count) - 1) / 3);
        for (guint i = 1; i < result->leaks->len; i++)
            assert_true(leak_at(result, i - 1)->total.bytes >= leak_at(result, i)->total.bytes);
        release(result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(held_blocks_count_under_their_holder),
        cmocka_unit_test(a_cycle_of_several_sites_is_one_leak),
        cmocka_unit_test(processes_share_a_leak),
        cmocka_unit_test(an_unchecked_process_is_not_clean),
        cmocka_unit_test(the_first_status_that_applies_wins),
        cmocka_unit_test(an_update_accepts_only_what_it_lists),
        cmocka_unit_test(a_clean_process_opens_no_module),
        cmocka_unit_test(every_lost_block_counts_once_in_any_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
