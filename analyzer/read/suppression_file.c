#include "read/suppression_file.h"

#include "read/lines.h"

#include <string.h>

static void step_clear(void *step) {
    g_free(((struct rule_step *)step)->glob);
}

static void rule_free(void *data) {
    struct rule *rule = data;
    g_free(rule->name);
    g_ref_string_release(rule->origin);
    if (rule->steps) g_array_unref(rule->steps);
    g_free(rule);
}

GPtrArray *suppression_file_new_rules(void) {
    return g_ptr_array_new_with_free_func(rule_free);
}

static struct rule *rule_add(GPtrArray *rules, const struct lines *lines) {
    struct rule *rule = g_new0(struct rule, 1);
    rule->origin = g_ref_string_new_intern(lines->name);
    rule->line = lines->number;
    rule->index = rules->len;
    g_ptr_array_add(rules, rule);
    return rule;
}

// What follows "key:" in the line, or NULL if it has another key.
static const char *value_of(const char *line, const char *key) {
    size_t length = strlen(key);
    if (g_ascii_strncasecmp(line, key, length) != 0) return NULL;
    const char *colon = line + length + strspn(line + length, " \t");
    return *colon == ':' ? colon + 1 + strspn(colon + 1, " \t") : NULL;
}

// ---- LeakSanitizer ----

static bool parse_sanitizer_rule(const struct lines *lines, const char *line, GPtrArray *rules,
                                 GError **error) {
    const char *pattern = value_of(line, "leak");
    if (!pattern)
        return lines_fail(lines, error, "expected 'leak:PATTERN' (LeakSanitizer) or '{' (Valgrind)", line);
    if (!*pattern) return lines_fail(lines, error, "'leak:' has no pattern, and would hide every leak", NULL);
    struct rule *rule = rule_add(rules, lines);
    rule->name = g_strconcat("leak:", pattern, NULL);
    rule->pattern = rule->name + strlen("leak:");
    rule->targets = RULE_LEAK | RULE_HELD;
    return true;
}

// ---- Valgrind ----

// The next line of a rule, or NULL with an error if the rule was never closed.
static char *next_in_rule(struct lines *lines, const struct rule *rule, GError **error) {
    char *line = lines_next_statement(lines);
    if (line && strcmp(line, "{") != 0) return line;
    lines->number = rule->line;
    lines_fail(lines, error, "this '{' has no '}'", NULL);
    return NULL;
}

static bool names_memcheck(const char *tools) {
    g_auto(GStrv) names = g_strsplit(tools, ",", -1);
    for (char **name = names; *name; name++)
        if (g_ascii_strcasecmp(g_strstrip(*name), "Memcheck") == 0) return true;
    return false;
}

// "Memcheck:Leak". Leaves the targets empty if the rule is about something else.
static bool parse_kind(const struct lines *lines, char *line, struct rule *rule, GError **error) {
    static const char *const others[] = {"Addr",           "Value",       "Cond",         "Param",
                                         "Jump",           "CoreMem",     "Overlap",      "Mempool",
                                         "FishyValue",     "User",        "BadAlign",     "BadSize",
                                         "UnsafeZeroSize", "ReallocZero", "SizeMismatch", "AlignMismatch"};
    char *kind = strchr(line, ':');
    if (!kind || value_of(line, "fun") || value_of(line, "obj") || value_of(line, "src") ||
        value_of(line, "match-leak-kinds"))
        return lines_fail(lines, error, "expected the rule's name, then a line such as 'Memcheck:Leak'",
                          line);
    *kind++ = '\0';
    g_strchug(kind);
    if (!names_memcheck(line)) return true;
    if (g_ascii_strcasecmp(kind, "Leak") == 0) rule->targets = RULE_LEAK | RULE_HELD;
    if (g_ascii_strcasecmp(kind, "Free") == 0) rule->targets = RULE_BAD_FREE;
    bool known = rule->targets != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        known = known || g_ascii_strncasecmp(kind, others[i], strlen(others[i])) == 0;
    return known || lines_fail(lines, error, "Memcheck has no such kind of error", kind);
}

static bool parse_leak_kinds(const struct lines *lines, const char *list, struct rule *rule, GError **error) {
    // Blocks that Valgrind calls possibly lost or reachable are never reported, and so need no rule.
    static const struct {
        const char *name;
        unsigned targets;
    } kinds[] = {{"definite", RULE_LEAK}, {"indirect", RULE_HELD}, {"all", RULE_LEAK | RULE_HELD},
                 {"possible", 0},         {"reachable", 0},        {"none", 0}};
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    rule->targets = 0;
    for (char **name = names; *name; name++) {
        size_t i = 0;
        g_strstrip(*name);
        while (i < G_N_ELEMENTS(kinds) && g_ascii_strcasecmp(*name, kinds[i].name) != 0) i++;
        if (i < G_N_ELEMENTS(kinds))
            rule->targets |= kinds[i].targets;
        else if (**name)
            return lines_fail(lines, error, "expected definite, indirect, possible, reachable, all or none",
                              *name);
    }
    return true;
}

static bool parse_step(const struct lines *lines, const char *line, GArray *steps, GError **error) {
    static const char *const keys[] = {[RULE_FUNCTION] = "fun", [RULE_OBJECT] = "obj", [RULE_SOURCE] = "src"};
    struct rule_step step = {.kind = RULE_ANY_FRAMES};
    for (unsigned kind = 0; kind < G_N_ELEMENTS(keys); kind++) {
        const char *glob = value_of(line, keys[kind]);
        if (glob) step = (struct rule_step){.kind = kind, .glob = g_strdup(glob)};
    }
    if (!step.glob && strcmp(line, "...") != 0)
        return lines_fail(lines, error, "expected 'fun:', 'obj:', 'src:', '...' or '}'", line);

    char *colon = step.glob && step.kind == RULE_SOURCE ? strchr(step.glob, ':') : NULL;
    guint64 number = 0;
    bool valid = !colon || g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT, &number, NULL);
    if (colon) *colon = '\0';
    step.line = (unsigned)number;
    g_array_append_val(steps, step);
    return valid || lines_fail(lines, error, "expected 'src:FILE' or 'src:FILE:LINE'", line);
}

static bool names_a_frame(const GArray *steps) {
    for (unsigned i = 0; i < steps->len; i++)
        if (g_array_index(steps, struct rule_step, i).kind != RULE_ANY_FRAMES) return true;
    return false;
}

static bool parse_valgrind_body(struct lines *lines, struct rule *rule, GError **error) {
    char *line = next_in_rule(lines, rule, error);
    if (!line) return false;
    if (strcmp(line, "}") == 0) return lines_fail(lines, error, "the rule is empty", NULL);
    rule->name = g_strdup(line);
    line = next_in_rule(lines, rule, error);
    if (!line || !parse_kind(lines, line, rule, error)) return false;

    bool ours = rule->targets != 0;
    while ((line = next_in_rule(lines, rule, error)) && strcmp(line, "}") != 0) {
        if (!ours) continue;
        const char *kinds = rule->steps->len == 0 ? value_of(line, "match-leak-kinds") : NULL;
        if (kinds ? !parse_leak_kinds(lines, kinds, rule, error)
                  : !parse_step(lines, line, rule->steps, error))
            return false;
    }
    if (!line) return false;
    return !ours || names_a_frame(rule->steps) ||
           lines_fail(lines, error, "the rule has no 'fun:', 'obj:' or 'src:' line", NULL);
}

static bool parse_valgrind_rule(struct lines *lines, GPtrArray *rules, GError **error) {
    struct rule *rule = rule_add(rules, lines);
    rule->steps = g_array_new(false, false, sizeof(struct rule_step));
    g_array_set_clear_func(rule->steps, step_clear);
    bool valid = parse_valgrind_body(lines, rule, error);
    if (!valid || !rule->targets) g_ptr_array_remove_index(rules, rules->len - 1);
    return valid;
}

bool suppression_file_parse(const char *name, GBytes *content, GPtrArray *rules, GError **error) {
    struct lines lines;
    bool valid = lines_open(&lines, name, content, error);
    for (const char *line; valid && (line = lines_next_statement(&lines));)
        valid = strcmp(line, "{") == 0 ? parse_valgrind_rule(&lines, rules, error)
                                       : parse_sanitizer_rule(&lines, line, rules, error);
    lines_clear(&lines);
    return valid;
}
