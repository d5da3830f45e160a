#include "analysis/chain_index.h"
#include "read/baseline_file.h"
#include "read/lines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HEADING "# leaksweep baseline 1: known leaks, one to a line\n"
#define RING "a41f09c2 malloc < ring_new <? main (212 B in 5 blocks, app, ring.c)\n"
#define POOL "0badcafe new < Pool::grow < ... (8 B in 1 block, app, -)\n"

static struct baseline_file *parse(const char *text, GError **error) {
    g_autoptr(GBytes) content = g_bytes_new_static(text, strlen(text));
    return baseline_file_parse("b", content, error);
}

static void assert_rewritten_as(const char *text, const char *expected) {
    g_autoptr(GError) error = NULL;
    struct baseline_file *file = parse(text, &error);
    assert_string_equal(error ? error->message : "", "");
    g_autoptr(GString) written = baseline_file_format(file);
    assert_string_equal(written->str, expected);
    baseline_file_free(file);
}

static void the_baseline_of_the_first_release_opens_whole(void **state) {
    (void)state;
    g_autoptr(GBytes) content = lines_load(TESTS_DIR "/fixtures/version-1.baseline", NULL);
    assert_non_null(content);
    struct baseline_file *file = baseline_file_parse("b", content, NULL);
    assert_non_null(file);
    assert_int_equal(file->entries->len, 5);
    const struct baseline_entry *entry = file->entries->pdata[3];
    assert_string_equal(entry->id, "a41f09c2");
    assert_int_equal(entry->chain.length, 3);
    assert_string_equal(entry->chain.names[0], "Pool::operator new");
    assert_int_equal(entry->chain.gaps, 1 << 2);
    assert_int_equal(entry->amount.bytes, 5000000000);
    assert_int_equal(entry->amount.blocks, 5);
    assert_string_equal(entry->program, "my app, (2)");
    assert_string_equal(entry->file, "caf\xe9.cc");

    g_autoptr(GString) written = baseline_file_format(file);
    assert_int_equal(written->len, g_bytes_get_size(content));
    assert_memory_equal(written->str, g_bytes_get_data(content, NULL), written->len);
    baseline_file_free(file);
}

static void entries_are_sorted_and_keep_their_comments(void **state) {
    (void)state;
    assert_rewritten_as(HEADING "# About all.\n\n# About the ring.\n" RING POOL "# At the end.\n",
                        HEADING "# About all.\n\n# At the end.\n\n" POOL "# About the ring.\n" RING);
}

static void a_file_as_people_save_it_reads_the_same(void **state) {
    (void)state;
    assert_rewritten_as("\xef\xbb\xbf\r\n#Leaksweep\tBaseline\xc2\xa0"
                        "1\r\n\r\n"
                        "\tA41F09C2\tmalloc  < ring_new <? main (212 b IN 5 blocks, app, ring.c) ",
                        HEADING RING);
}

static void a_merge_that_repeats_an_entry_keeps_the_larger(void **state) {
    (void)state;
    assert_rewritten_as(HEADING
                        "a41f09c2 malloc < ring_new <? main (9 B in 1 block, app, ring.c)\n" HEADING RING,
                        HEADING RING);
}

static void faults_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "b:1: the baseline is empty"},
        {"leak:foo\n", "b:1: not a baseline"},
        {"# leaksweep baseline 3\n" RING, "b:1: this baseline needs a newer leaksweep"},
        {HEADING "<<<<<<< HEAD\n", "b:2: a merge conflict"},
        {HEADING RING "a41f09 malloc", "b:3: expected a leak's id"},
        {HEADING "a41f09c2 malloc < ... (1 B in 1 block, a, -)", "b:2: expected '< FUNCTION'"},
        {HEADING "a41f09c2 malloc < f%00 (1 B in 1 block, a, -)", "b:2: expected a function"},
        {HEADING "a41f09c2 malloc < f (-1 B in 1 block, a, -)", "b:2: expected '(N B in"},
        {HEADING "a41f09c2 malloc < f (1 B in 1 block, a, -) x", "b:2: expected the end"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        g_autofree char *start = g_strndup(error->message, strlen(cases[i][1]));
        assert_string_equal(start, cases[i][1]);
    }
}

static void an_entry_that_is_cut_anywhere_is_refused(void **state) {
    (void)state;
    for (size_t length = strlen(HEADING) + 1; length < strlen(HEADING RING) - 1; length++) {
        g_autofree char *text = g_strndup(HEADING RING, length);
        assert_null(parse(text, NULL));
    }
}

static bool fit(const char *listed, const char *seen) {
    g_autofree char *text = g_strdup_printf(HEADING "00000000 malloc %s (1 B in 1 block, a, -)\n"
                                                    "00000001 malloc %s (1 B in 1 block, a, -)\n",
                                            listed, seen);
    struct baseline_file *file = parse(text, NULL);
    struct baseline_entry **entries = (struct baseline_entry **)file->entries->pdata;
    struct chain_index *index = chain_index_new();
    chain_index_add(index, 1, &entries[0]->chain, entries[0]);
    g_autoptr(GPtrArray) found = chain_index_find(index, 1, &entries[1]->chain);
    g_autoptr(GPtrArray) of_other_kind = chain_index_find(index, 2, &entries[1]->chain);
    assert_int_equal(of_other_kind->len, 0);
    chain_index_free(index);
    baseline_file_free(file);
    return found->len > 0;
}

static void chains_may_differ_only_in_their_gaps(void **state) {
    (void)state;
    static const struct {
        const char *shorter, *longer;
        bool fits;
    } cases[] = {
        {"< a <? main", "< a < b < c < main", true}, {"<? b < main", "< a < b < main", true},
        {"< a < b", "< a < b < main", true},         {"< a < main", "<? a <? b <? main", false},
        {"< b <? main", "< a < b < main", false},    {"<? a <? main", "< b < c < main", false},
        {"<? b <? a", "< a < b < main", false},      {"< a < main", "< a < main < run", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(fit(cases[i].shorter, cases[i].longer), cases[i].fits);
        assert_int_equal(fit(cases[i].longer, cases[i].shorter), cases[i].fits);
    }
}

static void a_baseline_of_version_2_opens_whole(void **state) {
    (void)state;
    g_autoptr(GBytes) content = lines_load(TESTS_DIR "/fixtures/version-2.baseline", NULL);
    struct baseline_file *file = baseline_file_parse("b", content, NULL);
    assert_non_null(file);
    assert_int_equal(g_hash_table_size(file->unchecked), 2);
    g_autoptr(GString) written = baseline_file_format(file);
    assert_int_equal(written->len, g_bytes_get_size(content));
    assert_memory_equal(written->str, g_bytes_get_data(content, NULL), written->len);
    baseline_file_free(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_baseline_of_the_first_release_opens_whole),
        cmocka_unit_test(a_baseline_of_version_2_opens_whole),
        cmocka_unit_test(entries_are_sorted_and_keep_their_comments),
        cmocka_unit_test(a_file_as_people_save_it_reads_the_same),
        cmocka_unit_test(a_merge_that_repeats_an_entry_keeps_the_larger),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(an_entry_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(chains_may_differ_only_in_their_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
