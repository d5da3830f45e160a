#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "leaks_builder.h"
#include "render/json.h"
#include "render/render.h"
#include "render/words.h"

#include <signal.h>
#include <stdlib.h>

// The caller frees the text with free().
static char *rendered(GString *file, render_function *render, struct render_options options) {
    struct recording *recording = builder_recording(file);
    struct symbolizer *symbolizer = symbolizer_new(NULL, false);
    struct judge *judge = judge_new(&(struct judge_options){.leak_status = STATUS_NEW_LEAKS}, NULL);
    struct result *result = result_new(recording, symbolizer, judge);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    render(result, &options, out);
    fclose(out);
    result_free(result);
    judge_free(judge);
    symbolizer_free(symbolizer);
    recording_free(recording);
    return text;
}

// Each text that follows `options`, up to NULL, must be in the report, in this order.
static void assert_report(GString *file, struct render_options options, ...) {
    char *text = rendered(file, render_text, options);
    const char *rest = text;
    va_list parts;
    va_start(parts, options);
    for (const char *part = NULL; rest && (part = va_arg(parts, const char *));) {
        rest = strstr(rest, part);
        if (!rest) print_error("'%s' is missing from:\n%s", part, text);
    }
    va_end(parts);
    bool has_all = rest;
    free(text);
    assert_true(has_all);
}

static GString *file_of(struct leaks_process header, const char *path, uint32_t leak_count) {
    GString *file = builder_new();
    builder_process(file, header, path, "an argument", leak_count + 1);
    struct leaks_group *groups = g_new(struct leaks_group, leak_count);
    for (uint32_t i = 0; i < leak_count; i++)
        groups[i] = (struct leaks_group){i, i, LEAKS_NONE, 0, {1, i + 1}};
    builder_record(file, LEAKS_GROUPS, groups, leak_count * sizeof *groups);
    g_free(groups);
    return file;
}

static const struct leaks_process exited = {.pid = 812, .outcome = LEAKS_EXITED};
static const struct render_options plain;

static void amounts_read_naturally(G_GNUC_UNUSED void **state) {
    assert_string_equal(words_amount((struct leaks_amount){1, 1023}).text, "1023 B in 1 block");
    assert_string_equal(words_amount((struct leaks_amount){10412, 1536}).text, "1.5 KiB in 10,412 blocks");
    assert_string_equal(words_bytes((1 << 20) - 1).text, "1.0 MiB");
    assert_string_equal(words_bytes(UINT64_MAX).text, "16.0 EiB");
    assert_string_equal(words_count(100000, "process").text, "100,000 processes");
}

static void a_leak_is_described_by_its_shape(G_GNUC_UNUSED void **state) {
    const struct {
        struct leak leak;
        const char *words;
    } cases[] = {
        {{.total = {2, 8}, .direct = {2, 8}}, "8 B in 2 blocks"},
        {{.total = {5, 212}, .direct = {3, 12}, .cycles = 1, .cycle_blocks = 3},
         "212 B in 5 blocks: a cycle of 3, holding 2 more"},
        {{.total = {6, 8}, .direct = {6, 8}, .cycles = 2, .cycle_blocks = 6},
         "8 B in 6 blocks: 2 cycles of 3"},
        {{.total = {3, 8}, .direct = {1, 4}, .class_name = "Pool"},
         "8 B in 3 blocks: 1 object of class Pool, holding 2 more"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = words_leak(&cases[i].leak);
        assert_string_equal(words, cases[i].words);
    }
}

static void the_largest_leak_comes_first_and_the_verdict_last(G_GNUC_UNUSED void **state) {
    assert_report(file_of(exited, "/bin/app", 2), plain, "2 B in 1 block", "app (pid 812)\n  > app+0x101\n",
                  "1 B in 1 block", "no symbols for /nowhere/app, which was not found",
                  "leaksweep: 2 new leaks, 3 B in 2 blocks; 1 process checked\n", NULL);
}

static void what_a_limit_leaves_out_is_summed_up(G_GNUC_UNUSED void **state) {
    assert_report(file_of(exited, "/bin/app", 5), (struct render_options){.limit = 2}, "4 B in 1 block",
                  "... and 3 smaller leaks, 6 B in 3 blocks", "5 new leaks", NULL);
}

static void gaps_are_a_caveat_on_leaks_and_nothing_without_them(G_GNUC_UNUSED void **state) {
    struct leaks_process header = {.outcome = LEAKS_EXITED, .gaps = LEAKS_GAP_THREAD};
    assert_report(file_of(header, "/bin/app", 1), plain, "LEAK", "incomplete: a thread did not stop", NULL);
    char *text =
        rendered(file_of(header, "/bin/app", 0), render_text, (struct render_options){.quiet = true});
    assert_string_equal(text, "");
    free(text);
}

static void quiet_still_tells_of_an_unchecked_process(G_GNUC_UNUSED void **state) {
    struct leaks_process header = {.pid = 9, .outcome = LEAKS_KILLED, .detail = SIGSEGV};
    assert_report(file_of(header, "/bin/app", 0), (struct render_options){.quiet = true},
                  "NOT CHECKED  app (pid 9) crashed with SIGSEGV: /bin/app 'an argument'\n",
                  "leaksweep: 0 processes checked, 1 not checked", NULL);
}

static void misuses_and_statistics_are_shown(G_GNUC_UNUSED void **state) {
    GString *file = file_of(exited, "/bin/app", 0);
    BUILDER_TABLE(file, LEAKS_MISUSES, struct leaks_misuse, {LEAKS_DOUBLE_FREE, 0, 2},
                  {LEAKS_DOUBLE_FREE, 0, 1});
    BUILDER_TABLE(file, LEAKS_STATS, struct leaks_stats, {.heap_in_use = 2048, .longest_pause_ns = 1500000});
    assert_report(file, plain, "MISUSE", "double free, 3 times", "app+0x100", "2.0 KiB in use",
                  "longest 1.50 ms", "1 misuse;", NULL);
}

#define HOSTILE_PATH "/bin/a\033[2J\n\xff\xc2\x9b\xc3\xa9\"z"

static void users_text_cannot_control_the_terminal(G_GNUC_UNUSED void **state) {
    assert_report(file_of(exited, HOSTILE_PATH, 1), plain, "a\\x1b[2J\\x0a\\xff\\xc2\\x9b\xc3\xa9\"z (pid",
                  NULL);
}

static void json_is_valid_whatever_the_text(G_GNUC_UNUSED void **state) {
    char *text = rendered(file_of(exited, HOSTILE_PATH, 2), render_json, plain);
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    free(text);
    int bytes = 0;
    const char *module = NULL;
    const char *executable = NULL;
    assert_int_equal(json_unpack(report, "{s{si} s[{s[{ss}]}] s[{ss}]}", "summary", "leaked_bytes", &bytes,
                                 "leaks", "stack", "module", &module, "processes", "executable", &executable),
                     0);
    assert_int_equal(bytes, 3);
    assert_string_equal(module, "app");
    assert_string_equal(executable, "/bin/a\033[2J\n\xef\xbf\xbd\xc2\x9b\xc3\xa9\"z");
    json_decref(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_read_naturally),
        cmocka_unit_test(a_leak_is_described_by_its_shape),
        cmocka_unit_test(the_largest_leak_comes_first_and_the_verdict_last),
        cmocka_unit_test(what_a_limit_leaves_out_is_summed_up),
        cmocka_unit_test(gaps_are_a_caveat_on_leaks_and_nothing_without_them),
        cmocka_unit_test(quiet_still_tells_of_an_unchecked_process),
        cmocka_unit_test(misuses_and_statistics_are_shown),
        cmocka_unit_test(users_text_cannot_control_the_terminal),
        cmocka_unit_test(json_is_valid_whatever_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
