#include "random_heap.h"

#include "base/options.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vector.h"
#include "cycle/pacing.h"
#include "os/memory.h"

#include <unistd.h>

static char complaint[256];

static void remember(const char *what, const char *why) {
    text_format(complaint, sizeof complaint, "%s: %s", what, why);
}

static const struct options *parse(const char *text) {
    static struct options parsed;
    parsed = (struct options){0};
    complaint[0] = '\0';
    options_parse(&parsed, text, remember);
    return &parsed;
}

static void options_are_read_as_people_type_them(void **state) {
    (void)state;
    const struct options *parsed =
        parse(" Reclaim = FREE :stats::spill_limit=2 GiB:\tdepth=8\r\n:output=/a\\:b");
    assert_string_equal(complaint, "");
    assert_int_equal(parsed->reclaim, LEAKS_RECLAIM_FREE);
    assert_true(parsed->stats);
    assert_int_equal(parsed->spill_limit, 2UL << 30);
    assert_int_equal(parsed->depth, 8);
    assert_string_equal(parsed->output, "/a:b");
    assert_int_equal(parse("reclaim")->reclaim, LEAKS_RECLAIM_SPILL);
    assert_int_equal(parse("reclaim=free:reclaim=0")->reclaim, LEAKS_RECLAIM_OFF);
}

static void a_relative_path_is_made_absolute(void **state) {
    (void)state;
    assert_int_equal(chdir("/proc"), 0);
    assert_string_equal(parse("baseline=b")->report_arguments[0], "--baseline=/proc/b");
}

static void a_bad_option_is_named_and_the_rest_apply(void **state) {
    (void)state;
    assert_true(parse("recliam=free:stats=1")->stats);
    assert_string_equal(complaint,
                        "ignoring 'recliam' in LEAKSWEEP_OPTIONS: no such key; did you mean 'reclaim'?");
    assert_int_equal(parse("reclaim=fre")->reclaim, LEAKS_RECLAIM_OFF);
    assert_string_equal(complaint, "ignoring 'reclaim' in LEAKSWEEP_OPTIONS: expected free or spill");
    assert_int_equal(parse("depth=0")->depth, OPTIONS_DEFAULT_DEPTH);
    assert_int_equal(parse("spill-limit=999999999999999T")->spill_limit, 0);
    assert_string_not_equal(complaint, "");
}

static void a_table_agrees_with_an_array(void **state) {
    (void)state;
    struct record {
        uint64_t key, value;
    };
    static uint64_t values[3000];
    struct table table = TABLE_OF(struct record);
    for (uint64_t step = 1; step < 200000; step++) {
        uint64_t key = 1 + random_below(COUNT_OF(values) - 1);
        struct record *record = table_find(&table, key);
        assert_int_equal(record ? record->value : 0, values[key]);
        if (record) table_remove(&table, record);
        values[key] = record ? 0 : step;
        if (!record) ((struct record *)table_insert(&table, key))->value = step;
    }
    size_t count = 0;
    TABLE_EACH (struct record, record, &table) count += record->value == values[record->key];
    assert_int_equal(count, table.count);
    table_free(&table);
}

static void sorting_orders_whole_items_by_key(void **state) {
    (void)state;
    VECTOR(struct range) ranges = {0};
    for (int i = 0; i < 5000; i++) {
        uintptr_t key = random_below(1000);
        assert_true(VECTOR_PUSH(&ranges, (struct range){key, ~key}));
    }
    VECTOR_SORT(&ranges);
    for (size_t i = 1; i < ranges.count; i++) {
        assert_true(ranges.items[i - 1].start <= ranges.items[i].start);
        assert_int_equal(ranges.items[i].end, ~ranges.items[i].start);
    }
    VECTOR_FREE(&ranges);
}

static void steps_grow_with_the_heap_and_shrink_near_a_limit(void **state) {
    (void)state;
    const size_t gib = 1UL << 30;
    size_t leaking = pacing_step(&(struct pacing_input){gib, 0, gib / 4, SIZE_MAX});
    assert_true(pacing_step(&(struct pacing_input){gib, 0, 0, SIZE_MAX}) > leaking);
    assert_true(pacing_step(&(struct pacing_input){gib, gib, gib / 4, SIZE_MAX}) > leaking);
    assert_in_range(pacing_step(&(struct pacing_input){gib, 0, gib / 4, gib / 16}), 1, gib / 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_read_as_people_type_them),
        cmocka_unit_test(a_relative_path_is_made_absolute),
        cmocka_unit_test(a_bad_option_is_named_and_the_rest_apply),
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(sorting_orders_whole_items_by_key),
        cmocka_unit_test(steps_grow_with_the_heap_and_shrink_near_a_limit),
    };
    return cmocka_run_group_tests(tests, random_heap_set_up, NULL);
}
