#include "analysis/suppressor.h"
#include "render/suppression_rule.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define VALGRIND(lines) "{\nname\nMemcheck:Leak\n" lines "\n}\n"
#define FRAME(in, name) .module = (in), .function = (name), .symbol = (name), .bare_name = (name)

static const struct module app = {.path = "/home/me/app", .name = "app"};
static const struct module libc = {"/lib/libc.so.6", "libc.so.6", .is_system = true, .is_runtime = true};
static const struct module zlib = {"/lib/libz.so.1", "libz.so.1", .is_system = true};

static const struct frame in_zlib = {.module = &zlib};
static const struct frame inlined = {.module = &app,
                                     .function = "ring::grow(int)",
                                     .symbol = "_ZN4ring4growEi",
                                     .bare_name = "grow",
                                     .path = "/src/ring.cc",
                                     .line = 12,
                                     .is_inlined = true};
static const struct frame in_main = {FRAME(&app, "main")};
static const struct frame below_main = {FRAME(&libc, "__libc_start_main"), .is_startup = true};
static const struct frame *frames[] = {&in_zlib, &inlined, &in_main, &below_main};
static const struct stack example = {frames, .count = 4, .shown = 3, .allocator = LEAKS_BY_ALIGNED_ALLOC};

static bool parse(const char *text, GPtrArray *rules, GError **error) {
    g_autoptr(GBytes) content = g_bytes_new_static(text, strlen(text));
    return suppression_file_parse("s", content, rules, error);
}

// The line of the rule that matches, or 0.
static unsigned match(const char *text, const struct stack *stack, enum rule_target target) {
    GPtrArray *rules = suppression_file_new_rules();
    assert_true(parse(text, rules, NULL));
    struct suppressor *suppressor = suppressor_new(rules);
    const struct rule *rule = suppressor_match(suppressor, stack, target);
    unsigned line = rule ? rule->line : 0;
    suppressor_free(suppressor);
    return line;
}

static void assert_all(const char *const *texts, bool expected) {
    for (; *texts; texts++)
        if ((match(*texts, &example, RULE_LEAK) != 0) != expected) fail_msg("wrong for %s", *texts);
}

static void sanitizer_patterns_match_a_function_source_or_module(void **state) {
    (void)state;
    assert_all((const char *[]){"leak:grow", "leak:^ring::*(int)$", "leak:src/ring.cc", "leak:libz.so",
                                "leak:^main$", "leak:^*ain*$", "leak:aligned_alloc", "leak:*", NULL},
               true);
    assert_all((const char *[]){"leak:^grow", "leak:grow$", "leak:_ZN4ring", "leak:ma?n", "leak:MAIN",
                                "leak:libc.so", "leak:__libc_start_main", NULL},
               false);
}

static void valgrind_rules_match_from_the_allocator_outwards(void **state) {
    (void)state;
    assert_all(
        (const char *[]){VALGRIND("fun:aligned_alloc"), VALGRIND("fun:memalign\nobj:*/libz.so.?\nfun:grow"),
                         VALGRIND("obj:*/vgpreload_memcheck-*.so\nfun:*\nsrc:ring.cc:12"),
                         VALGRIND("...\nfun:main.cold"), VALGRIND("...\n...\nfun:grow\n...\nfun:main\n..."),
                         VALGRIND("...\nfun:main\nfun:(below main)"), NULL},
        true);
    assert_all((const char *[]){VALGRIND("fun:malloc"), VALGRIND("fun:main"), VALGRIND("...\nfun:mai"),
                                VALGRIND("fun:*\nfun:grow"), VALGRIND("...\nsrc:ring.cc:13"),
                                VALGRIND("...\nfun:*.cold"), VALGRIND("...\nobj:*/libc.so*"), NULL},
               false);
}

static void leak_kinds_choose_between_leaks_and_what_they_hold(void **state) {
    (void)state;
    const char *text = VALGRIND("match-leak-kinds: possible,reachable\nfun:*") //
        VALGRIND("match-leak-kinds:indirect\nfun:*")                           //
        VALGRIND("match-leak-kinds: all\nfun:*") "{\nname\nMemcheck:Free\nfun:*\n}";
    assert_int_equal(match(text, &example, RULE_HELD), 7);
    assert_int_equal(match(text, &example, RULE_LEAK), 13);
    assert_int_equal(match(text, &example, RULE_BAD_FREE), 19);
}

static void rules_for_other_tools_and_errors_are_passed_over(void **state) {
    (void)state;
    assert_all((const char *[]){"{\nname\nMemcheck:Param\nwrite(buf)\nfun:*\n}",
                                "{\nname\ndrd:Leak\nfun:*\n}", "{\nname\nMemcheck:Addr8\nfun:*\n}", "",
                                "# leak:main", NULL},
               false);
}

static void files_as_people_save_them_read_the_same(void **state) {
    (void)state;
    assert_all((const char *[]){"\xef\xbb\xbf\r\n\t Leak: ^main$ \r\n", "# old Mac\rleak:main\r",
                                "{\r\n a\r\n\r\n drd,memcheck: leak\r\n # why\r\n\t...\r\n FUN:main \r\n}",
                                NULL},
               true);
}

static void faults_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"leak:a\nrace:b", "s:2: expected 'leak:PATTERN'"},
        {"leak:", "s:1: 'leak:' has no pattern"},
        {"\n{\nname\nMemcheck:Leak\nfun:a\n" VALGRIND("fun:b"), "s:2: this '{' has no '}'"},
        {"{\n}", "s:2: the rule is empty"},
        {"{\nMemcheck:Leak\nfun:a\n}", "s:3: expected the rule's name"},
        {"{\nname\nMemcheck:Leek\nfun:a\n}", "s:3: Memcheck has no such kind"},
        {VALGRIND("match-leak-kinds: lost"), "s:4: expected definite"},
        {VALGRIND("func:a"), "s:4: expected 'fun:'"},
        {VALGRIND("src:a.c:x"), "s:4: expected 'src:FILE'"},
        {VALGRIND("..."), "s:5: the rule has no 'fun:'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) rules = suppression_file_new_rules();
        g_autoptr(GError) error = NULL;
        assert_false(parse(cases[i][0], rules, &error));
        g_autofree char *start = g_strndup(error->message, strlen(cases[i][1]));
        assert_string_equal(start, cases[i][1]);
    }
}

static void a_generated_rule_matches_whatever_its_names_hold(void **state) {
    (void)state;
    static const struct frame odd = {FRAME(&app, "a\n}\n*\xff ")};
    const struct frame *odd_frames[] = {&in_zlib, &odd, &in_main};
    struct stack stack = {odd_frames, .count = 3, .shown = 3, .allocator = LEAKS_BY_ALIGNED_ALLOC};
    g_autofree char *rule = suppression_rule_for(&stack, "a41f09c2");
    assert_int_equal(match(rule, &stack, RULE_LEAK), 1);
    assert_int_equal(match(rule, &example, RULE_LEAK), 0);
}

enum { RANDOM_FRAMES = 6, RANDOM_STEPS = 4, RANDOM_RULES = 12 };

// Which numbers of frames the steps can take, as a mask.
static unsigned reference_match(const char *const *steps, const struct stack *stack) {
    unsigned taken = 1;
    for (; *steps; steps++) {
        unsigned next = 0;
        for (unsigned i = 0; i <= stack->count + 1; i++) {
            const char *name = i == 0 ? "malloc" : i <= stack->count ? stack->frames[i - 1]->symbol : NULL;
            if (!(taken >> i & 1)) continue;
            if (strcmp(*steps, "...") == 0)
                next |= ~0U << i;
            else if (name && fnmatch(*steps + strlen("fun:"), name, 0) == 0)
                next |= 2U << i;
        }
        taken = next;
    }
    return taken;
}

static void many_rules_at_once_match_as_each_does_alone(void **state) {
    (void)state;
    static const struct frame pool[] = {
        {FRAME(&app, "load")}, {FRAME(&app, "reload")}, {FRAME(&app, "loader")}};
    static const char *const lines[] = {"...",       "...",        "fun:malloc", "fun:load",   "fun:*load",
                                        "fun:load*", "fun:??load", "fun:l*d",    "fun:*o*a*r", "fun:other"};
    guint32 seed = 20270102;
    print_message("seed %u\n", seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int round = 0; round < 2000; round++) {
        const struct frame *chosen[RANDOM_FRAMES];
        uint32_t count = g_rand_int(random) % (RANDOM_FRAMES + 1);
        for (uint32_t i = 0; i < count; i++) chosen[i] = &pool[g_rand_int(random) % G_N_ELEMENTS(pool)];
        struct stack stack = {chosen, .count = count, .shown = count, .allocator = LEAKS_BY_MALLOC};

        g_autoptr(GString) text = g_string_new(NULL);
        unsigned expected = 0;
        for (unsigned rule = 0; rule < RANDOM_RULES; rule++) {
            const char *steps[RANDOM_STEPS + 1] = {NULL};
            for (int i = 0; i < RANDOM_STEPS - 1; i++)
                steps[i] = lines[g_rand_int(random) % G_N_ELEMENTS(lines)];
            steps[RANDOM_STEPS - 1] = "fun:*load*";
            g_autofree char *body = g_strjoinv("\n", (char **)steps);
            g_string_append_printf(text, VALGRIND("%s"), body);
            if (!expected && reference_match(steps, &stack)) expected = 1 + rule * (RANDOM_STEPS + 4);
        }
        assert_int_equal(match(text->str, &stack, RULE_LEAK), expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sanitizer_patterns_match_a_function_source_or_module),
        cmocka_unit_test(valgrind_rules_match_from_the_allocator_outwards),
        cmocka_unit_test(leak_kinds_choose_between_leaks_and_what_they_hold),
        cmocka_unit_test(rules_for_other_tools_and_errors_are_passed_over),
        cmocka_unit_test(files_as_people_save_them_read_the_same),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(a_generated_rule_matches_whatever_its_names_hold),
        cmocka_unit_test(many_rules_at_once_match_as_each_does_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
