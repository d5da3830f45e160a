#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/baseline_match.h"
#include "render/words.h"

#include <string.h>

// An entry, and equally a leak, as a baseline would list it.
#define LINE(id, calls, bytes, blocks, program, file)                                                        \
    "0000000" #id " malloc " calls " (" #bytes " B in " #blocks " blocks, " program ", " file ")\n"
#define ENTRY(id, calls, bytes, blocks) LINE(id, calls, bytes, blocks, "app", "main.c")
#define LEAK(calls, bytes, blocks) ENTRY(0, calls, bytes, blocks)

enum { MOST_FRAMES = 4 };

struct place {
    const char *function;
    uint32_t line;
};

struct given {
    const char *line;
    struct place stack[MOST_FRAMES]; // by default, one that no other leak has
    bool is_nameless;
    bool is_rest_of_cycle; // of the leak before it
};

struct made {
    struct baseline_file *file;
    struct frame frames[MOST_FRAMES];
    const struct frame *pointers[MOST_FRAMES];
    struct site site;
};

static struct baseline_file *parse(const char *lines) {
    char *text = g_strconcat("# leaksweep baseline 1\n", lines, NULL);
    g_autoptr(GBytes) content = g_bytes_new_take(text, strlen(text));
    g_autoptr(GError) error = NULL;
    struct baseline_file *file = baseline_file_parse("test", content, &error);
    if (!file) g_error("%s", error->message);
    return file;
}

// Functions whose names start with "lose" return nothing, and the others may return the block.
static struct suspect suspect_of(const struct given *given, uint32_t leak, struct made *made) {
    static const struct module app = {.path = "/home/me/app", .name = "app"};
    const struct place unique[MOST_FRAMES] = {{"make", leak + 1}};
    const struct place *places = given->stack[0].function ? given->stack : unique;
    uint32_t count = 0;
    for (; count < MOST_FRAMES && places[count].function; count++) {
        made->frames[count] =
            (struct frame){.module = &app,
                           .symbol = places[count].function,
                           .path = "/src/main.c",
                           .line = places[count].line,
                           .is_own = true,
                           .returns_no_pointer = g_str_has_prefix(places[count].function, "lose")};
        made->pointers[count] = &made->frames[count];
    }
    made->site.stack = (struct stack){made->pointers, .count = count, .shown = count};
    made->file = parse(given->line);
    return (struct suspect){.leak = leak,
                            .site = &made->site,
                            .is_rest_of_cycle = given->is_rest_of_cycle,
                            .as_entry = *(struct baseline_entry *)made->file->entries->pdata[0],
                            .is_nameless = given->is_nameless};
}

// For each leak "new", or the last digit of its entry's id and the reason; then "*" if it takes on that id.
static char *describe(const struct match *matches, uint32_t count) {
    GString *text = g_string_new(NULL);
    for (const struct match *match = matches; match < matches + count; match++) {
        if (text->len) g_string_append(text, ", ");
        if (match->entry)
            g_string_append_printf(text, "%s %s%s%s", match->entry->id + BASELINE_ID_LENGTH - 1,
                                   words_match_name(match->reason), match->is_by_cycle ? " by cycle" : "",
                                   match->gives_id ? "*" : "");
        else
            g_string_append(text, "new");
    }
    return g_string_free(text, false);
}

static char *matched(const char *entries, const struct given *given, size_t count) {
    g_autofree struct made *made = g_new0(struct made, count);
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct suspect));
    g_autoptr(GArray) alternatives = g_array_new(false, false, sizeof(struct suspect));
    for (size_t i = 0; i < count; i++) {
        struct suspect suspect = suspect_of(&given[i], suspects->len - given[i].is_rest_of_cycle, &made[i]);
        g_array_append_vals(suspect.is_rest_of_cycle ? alternatives : suspects, &suspect, 1);
    }
    struct baseline_file *file = parse(entries);
    g_autofree struct match *matches = baseline_match(file, suspects, alternatives, suspects->len);
    char *text = describe(matches, suspects->len);
    baseline_file_free(file);
    for (size_t i = 0; i < count; i++) baseline_file_free(made[i].file);
    return text;
}

static void assert_text(char *text, const char *expected) {
    assert_string_equal(text, expected);
    g_free(text);
}

#define GIVEN(...) ((const struct given[]){__VA_ARGS__})
#define ASSERT_MATCHES(entries, expected, ...)                                                               \
    assert_text(matched(entries, GIVEN(__VA_ARGS__), G_N_ELEMENTS(GIVEN(__VA_ARGS__))), expected)

static void the_functions_must_agree(G_GNUC_UNUSED void **state) {
    ASSERT_MATCHES(ENTRY(1, "< make < load < main", 40, 1), "new, new, new, 1 size*",
                   {.line = LEAK("< make < save < main", 40, 1)}, {.line = LEAK("< make < main", 40, 1)},
                   {.line = LEAK("< make < load < retry < main", 40, 1)},
                   {.line = LEAK("< make < load < main", 400, 10)});
}

static void an_entry_excuses_one_leak_and_the_size_tells_which(G_GNUC_UNUSED void **state) {
    ASSERT_MATCHES(ENTRY(1, "< make < main", 40, 1), "new, 1 size*", {.line = LEAK("< make < main", 24, 1)},
                   {.line = LEAK("< make < main", 40, 1)});
    ASSERT_MATCHES(ENTRY(1, "< make < main", 40, 1), "1 size*, new", {.line = LEAK("< make < main", 40, 1)},
                   {.line = LEAK("< make < main", 40, 1)});
    ASSERT_MATCHES(ENTRY(1, "< make < main", 40, 1) ENTRY(2, "< make < main", 80, 2), "2 size*, 1 size*",
                   {.line = LEAK("< make < main", 80, 2)}, {.line = LEAK("< make < main", 40, 1)});
}

static void another_size_needs_the_same_file_or_program(G_GNUC_UNUSED void **state) {
    const char *entry = ENTRY(1, "< make < main", 40, 1);
    ASSERT_MATCHES(entry, "new, 1 file*", {.line = LINE(0, "< make < main", 50, 1, "app", "other.c")},
                   {.line = LINE(0, "< make < main", 60, 1, "tool", "main.c")});
    ASSERT_MATCHES(entry, "1 program*", {.line = LINE(0, "< make < main", 50, 1, "app", "other.c")});
    ASSERT_MATCHES(LINE(1, "< make < main", 40, 1, "app", "-"), "new",
                   {.line = LINE(0, "< make < main", 50, 1, "tool", "-")});
}

static void a_stripped_program_matches_by_id_or_size_alone(G_GNUC_UNUSED void **state) {
    const char *entry = ENTRY(1, "< [app]", 40, 1);
    ASSERT_MATCHES(entry, "new, 1 addresses", {ENTRY(2, "< [app]", 40, 1), .is_nameless = true},
                   {ENTRY(1, "< [app]", 99, 1), .is_nameless = true});
    ASSERT_MATCHES(entry, "1 size", {ENTRY(2, "< [app]", 40, 1), .is_nameless = true});
    ASSERT_MATCHES(entry, "new", {ENTRY(2, "< [app]", 99, 1), .is_nameless = true});
}

static void the_longest_entry_for_any_caller_excuses_many(G_GNUC_UNUSED void **state) {
    ASSERT_MATCHES(ENTRY(1, "< make < ...", 8, 1) ENTRY(2, "< make < load < ...", 8, 1),
                   "1 any-caller, 1 any-caller, 2 any-caller, new", {.line = LEAK("< make < main", 1, 1)},
                   {.line = LEAK("< make < save < main", 2, 1)}, {.line = LEAK("< make < load < main", 3, 1)},
                   {.line = LEAK("< copy < make < main", 8, 1)});
}

static void functions_may_be_missing_only_in_a_gap(G_GNUC_UNUSED void **state) {
    const char *entry = ENTRY(1, "< make <? load < main", 40, 1);
    ASSERT_MATCHES(entry, "1 hidden-total*", {.line = LEAK("< make < parse < load < main", 40, 1)});
    ASSERT_MATCHES(entry, "1 hidden-size*", {.line = LEAK("< make < parse < load < main", 120, 3)});
    ASSERT_MATCHES(entry, "1 hidden-total*", {.line = LEAK("<? load < main", 40, 1)});
    ASSERT_MATCHES(entry, "new", {.line = LEAK("< make < parse < load < main", 48, 1)});
    ASSERT_MATCHES(entry, "new", {.line = LEAK("< make < load < retry < main", 40, 1)});
}

static void leaks_share_an_entry_with_a_gap_only_up_to_its_amount(G_GNUC_UNUSED void **state) {
    ASSERT_MATCHES(ENTRY(1, "<? main", 80, 2), "1 hidden-size*, 1 hidden-size, new",
                   {.line = LEAK("< one < main", 40, 1)}, {.line = LEAK("< two < main", 40, 1)},
                   {.line = LEAK("< three < main", 40, 1)});
    ASSERT_MATCHES(ENTRY(1, "<? main", 30, 2), "1 hidden-total*, 1 hidden-total",
                   {.line = LEAK("< one < main", 10, 1)}, {.line = LEAK("< two < main", 20, 1)});
}

static void a_call_that_the_optimiser_copied_must_add_up(G_GNUC_UNUSED void **state) {
    const char *entry = ENTRY(1, "< make < main", 80, 2);
    ASSERT_MATCHES(entry, "1 size*, 1 total", {.line = LEAK("< make < main", 40, 1)},
                   {.line = LEAK("< make < main", 40, 1)});
    ASSERT_MATCHES(entry, "new, 1 size*", {.line = LEAK("< make < main", 40, 1)},
                   {.line = LEAK("< make < main", 80, 2)});
}

static void another_line_counts_only_outside_the_function_that_loses_the_block(G_GNUC_UNUSED void **state) {
    const char *line = ENTRY(1, "< make < lose < main", 40, 1);
    ASSERT_MATCHES(line, "1 size*, 1 another-line, new",
                   {line, .stack = {{"make", 1}, {"lose", 10}, {"main", 20}}},
                   {line, .stack = {{"make", 1}, {"lose", 10}, {"main", 21}}},
                   {line, .stack = {{"make", 1}, {"lose", 11}, {"main", 20}}});
}

static void a_deeper_recursion_is_the_same_leak(G_GNUC_UNUSED void **state) {
    const char *line = ENTRY(1, "< walk < main", 40, 1);
    ASSERT_MATCHES(line, "1 size*, 1 recursion", {line, .stack = {{"walk", 1}, {"main", 20}}},
                   {LEAK("< walk < main", 41, 1), .stack = {{"walk", 1}, {"walk", 2}, {"main", 20}}});
}

static void a_twin_needs_a_known_leak_and_an_entry_with_its_callers_and_amount(G_GNUC_UNUSED void **state) {
    const char *kept = ENTRY(1, "< one < load < main", 40, 1);
    const char *apart = ENTRY(1, "< one < load < main", 40, 1) ENTRY(2, "< two < save < main", 40, 1);
    const char *folded = ENTRY(1, "< one < load < main", 40, 1) ENTRY(2, "< one < save < main", 40, 1);
    ASSERT_MATCHES(apart, "1 size*, 2 twin*", {.line = kept}, {.line = LEAK("< one < save < main", 40, 1)});
    ASSERT_MATCHES(folded, "1 size*, 2 twin*, new", {.line = kept},
                   {.line = LEAK("< two < save < main", 40, 1)},
                   {.line = LEAK("< three < save < main", 40, 1)});
    ASSERT_MATCHES(apart, "1 size*, new", {.line = kept}, {.line = LEAK("< renamed < save < main", 40, 1)});
    ASSERT_MATCHES(apart, "1 size*, new", {.line = kept}, {.line = LEAK("< one < save < main", 80, 2)});
    ASSERT_MATCHES(apart, "1 size*, new", {.line = kept}, {.line = LEAK("< one < other < main", 40, 1)});
    ASSERT_MATCHES(folded, "new, new", {.line = LEAK("< renamed < load < main", 40, 1)},
                   {.line = LEAK("< renamed < save < main", 40, 1)});
}

static void a_cycle_may_match_by_another_site_if_no_leak_needs_the_entry(G_GNUC_UNUSED void **state) {
    const char *tail = ENTRY(1, "< tail < main", 40, 2);
    const char *head = LEAK("< head < main", 40, 2);
    ASSERT_MATCHES(tail, "1 size by cycle*", {.line = head}, {tail, .is_rest_of_cycle = true});
    ASSERT_MATCHES(tail, "new, 1 size*", {.line = head}, {tail, .is_rest_of_cycle = true}, {.line = tail});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_functions_must_agree),
        cmocka_unit_test(an_entry_excuses_one_leak_and_the_size_tells_which),
        cmocka_unit_test(another_size_needs_the_same_file_or_program),
        cmocka_unit_test(a_stripped_program_matches_by_id_or_size_alone),
        cmocka_unit_test(the_longest_entry_for_any_caller_excuses_many),
        cmocka_unit_test(functions_may_be_missing_only_in_a_gap),
        cmocka_unit_test(leaks_share_an_entry_with_a_gap_only_up_to_its_amount),
        cmocka_unit_test(a_call_that_the_optimiser_copied_must_add_up),
        cmocka_unit_test(another_line_counts_only_outside_the_function_that_loses_the_block),
        cmocka_unit_test(a_deeper_recursion_is_the_same_leak),
        cmocka_unit_test(a_twin_needs_a_known_leak_and_an_entry_with_its_callers_and_amount),
        cmocka_unit_test(a_cycle_may_match_by_another_site_if_no_leak_needs_the_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
