#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/option_list.h"
#include "format/options.h"

struct parsed {
    char **words;
    struct options options;
    GError *error;
};

static void parsed_clear(struct parsed *parsed) {
    options_clear(&parsed->options);
    g_strfreev(parsed->words);
    g_clear_error(&parsed->error);
}

static struct parsed parse(const char *line) {
    struct parsed parsed = {0};
    g_autofree char *whole = g_strconcat("leaksweep ", line, NULL);
    int count = 0;
    assert_true(g_shell_parse_argv(whole, &count, &parsed.words, NULL));
    bool succeeded = options_parse(&parsed.options, count, parsed.words, &parsed.error);
    assert_true(succeeded == !parsed.error);
    return parsed;
}

static void the_commands_own_options_are_left_alone(G_GNUC_UNUSED void **state) {
    struct parsed parsed = parse("run -oa.leaks --stats ls --help -- -o");
    assert_null(parsed.error);
    assert_string_equal(parsed.options.output, "a.leaks");
    assert_false(parsed.options.help);
    assert_int_equal(parsed.options.operand_count, 4);
    parsed_clear(&parsed);
}

static void options_may_follow_the_operands_of_the_others(G_GNUC_UNUSED void **state) {
    struct parsed parsed = parse("watch 12 --every 1.5s --for=2m --format JSON --only a --only b");
    assert_null(parsed.error);
    assert_int_equal(parsed.options.every_ms, 1500);
    assert_int_equal(parsed.options.for_ms, 120000);
    assert_string_equal(parsed.options.format->name, "json");
    assert_string_equal(parsed.options.only[1], "b");
    parsed_clear(&parsed);
}

static void the_library_gets_its_options_quoted(G_GNUC_UNUSED void **state) {
    struct parsed parsed =
        parse("run --reclaim --spill-limit 1.5G --spill-dir '/a:b\\ c' --depth=9 -o x true");
    assert_string_equal(parsed.options.library->str,
                        ":reclaim=spill:spill-limit=1610612736:spill-dir=/a\\:b\\\\\\ c:depth=9");
    assert_true(parsed.options.reclaiming);
    parsed_clear(&parsed);
}

static void every_key_of_the_library_is_an_option(G_GNUC_UNUSED void **state) {
#define LIBRARY_KEY(field, key, type) key,
#define REPORT_KEY(key, is_path) key,
    const char *keys[] = {LIBRARY_OPTIONS(LIBRARY_KEY) REPORT_OPTIONS(REPORT_KEY)};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct option_entry *option = option_list;
        while (option->name && strcmp(option->name, keys[i]) != 0) option++;
        if (!option->name && strcmp(keys[i], "only-lost") != 0) fail_msg("there is no --%s", keys[i]);
    }
}

static void each_mistake_is_named(G_GNUC_UNUSED void **state) {
    static const char *const mistakes[][2] = {
        {"", "a command is missing"},
        {"rnu true", "did you mean 'run'?"},
        {"sh", "did you mean 'leaksweep run -- sh'?"},
        {"run", "usage: leaksweep run"},
        {"diff a", "usage: leaksweep diff"},
        {"run --supressions=x true", "did you mean '--suppressions'?"},
        {"run --base x true", "did you mean '--baseline'?"},
        {"run --allow_unchecked true", "did you mean '--allow-unchecked'?"},
        {"run -output x true", "did you mean '--output'?"},
        {"--stats run true", "goes after the command"},
        {"report --depth 3 x", "report has no option --depth"},
        {"run --baseline -- true", "--baseline needs a value"},
        {"run --stats=1 true", "--stats takes no value"},
        {"run --depth 0 true", "from 1 to 1024"},
        {"run --reclaim=all true", "free or spill"},
        {"run --reclaim free ./app", "write --reclaim=free"},
        {"run --spill-limit -1 true", "a size such as"},
        {"watch --every 0 1", "a time such as"},
        {"run --format jsno true", "did you mean 'json'?"},
        {"run --report out.doc true", "cannot tell the format of out.doc"},
        {"run --update-baseline true", "needs --baseline"},
        {"diff --format sarif a b", "diff has no sarif output"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        struct parsed parsed = parse(mistakes[i][0]);
        const char *message = parsed.error ? parsed.error->message : "no error";
        if (!strstr(message, mistakes[i][1])) fail_msg("'%s' gave: %s", mistakes[i][0], message);
        parsed_clear(&parsed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_commands_own_options_are_left_alone),
        cmocka_unit_test(options_may_follow_the_operands_of_the_others),
        cmocka_unit_test(the_library_gets_its_options_quoted),
        cmocka_unit_test(every_key_of_the_library_is_an_option),
        cmocka_unit_test(each_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
