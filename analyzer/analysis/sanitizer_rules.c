#include "analysis/sanitizer_rules.h"

#include "analysis/pattern_index.h"

#include <string.h>

struct sanitizer_rules {
    struct pattern_index *index;
    GHashTable *by_text; // a function, source or module -> its rule, or NULL
};

struct sanitizer_rules *sanitizer_rules_new(void) {
    struct sanitizer_rules *rules = g_new(struct sanitizer_rules, 1);
    rules->index = pattern_index_new();
    rules->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return rules;
}

void sanitizer_rules_free(struct sanitizer_rules *rules) {
    pattern_index_free(rules->index);
    g_hash_table_unref(rules->by_text);
    g_free(rules);
}

void sanitizer_rules_add(struct sanitizer_rules *rules, const struct rule *rule) {
    // Whatever follows a '$' is ignored.
    g_autofree char *pattern = g_strndup(rule->pattern, strcspn(rule->pattern, "$"));
    pattern_index_add(rules->index, pattern, "^*", (void *)rule);
}

// Like LeakSanitizer, takes the first place where each part fits and never goes back, so "a$" fails on "aa".
static bool pattern_matches(const char *pattern, const char *text) {
    bool anchored = *pattern == '^';
    bool after_star = false;
    for (pattern += anchored; *pattern && *pattern != '$'; anchored = false) {
        size_t length = strcspn(pattern, "*$");
        after_star = length == 0;
        const char *found = memmem(text, strlen(text), pattern, length);
        if (!found || (anchored && found != text)) return false;
        text = found + length;
        pattern += after_star ? 1 : length;
    }
    return *pattern != '$' || after_star || !*text;
}

static const struct rule *match_text(struct sanitizer_rules *rules, const char *text) {
    if (!text || !*text) return NULL;
    void *first = NULL;
    if (g_hash_table_lookup_extended(rules->by_text, text, NULL, &first)) return first;
    const GPtrArray *candidates = pattern_index_candidates(rules->index, text);
    for (unsigned i = 0; i < candidates->len; i++) {
        struct rule *rule = candidates->pdata[i];
        if ((!first || rule->index < ((struct rule *)first)->index) && pattern_matches(rule->pattern, text))
            first = rule;
    }
    g_hash_table_insert(rules->by_text, g_strdup(text), first);
    return first;
}

static const struct rule *match_frame(struct sanitizer_rules *rules, const struct frame *frame) {
    const struct rule *rule =
        match_text(rules, *frame->module->path ? frame->module->path : "<unknown module>");
    if (!rule) rule = match_text(rules, frame->function);
    if (!rule) rule = match_text(rules, frame->path);
    // GCC's LeakSanitizer shows a static C++ function without its parameters.
    if (!rule && frame->symbol && g_str_has_prefix(frame->symbol, "_ZL"))
        rule = match_text(rules, frame->bare_name);
    return rule;
}

static const char *allocator_name(const struct stack *stack) {
    const char *symbol = stack_allocator_symbol(stack);
    if (g_str_has_prefix(symbol, "_Znw")) return "operator new(unsigned long)";
    return g_str_has_prefix(symbol, "_Zna") ? "operator new[](unsigned long)" : symbol;
}

const struct rule *sanitizer_rules_match(struct sanitizer_rules *rules, const struct stack *stack) {
    const struct rule *rule = match_text(rules, allocator_name(stack));
    // Every stack ends in libc, so "leak:libc.so" must not see the start-up frames.
    for (uint32_t i = 0; !rule && i < stack->shown; i++) rule = match_frame(rules, stack->frames[i]);
    return rule;
}
