#include "analysis/suppressor.h"

#include "analysis/sanitizer_rules.h"
#include "analysis/valgrind_rules.h"

struct suppressor {
    GPtrArray *rules;
    struct sanitizer_rules *sanitizer; // each is NULL if the dialect has no rules
    struct valgrind_rules *valgrind;
    GHashTable *answers; // a stack's address plus a target -> the rule, or NULL
};

struct suppressor *suppressor_new(GPtrArray *rules) {
    struct suppressor *suppressor = g_new0(struct suppressor, 1);
    suppressor->rules = rules;
    suppressor->answers = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        if (rule->pattern) {
            if (!suppressor->sanitizer) suppressor->sanitizer = sanitizer_rules_new();
            sanitizer_rules_add(suppressor->sanitizer, rule);
        } else {
            if (!suppressor->valgrind) suppressor->valgrind = valgrind_rules_new();
            valgrind_rules_add(suppressor->valgrind, rule);
        }
    }
    return suppressor;
}

void suppressor_free(struct suppressor *suppressor) {
    if (!suppressor) return;
    if (suppressor->sanitizer) sanitizer_rules_free(suppressor->sanitizer);
    if (suppressor->valgrind) valgrind_rules_free(suppressor->valgrind);
    g_hash_table_unref(suppressor->answers);
    g_ptr_array_unref(suppressor->rules);
    g_free(suppressor);
}

const struct rule *suppressor_match(struct suppressor *suppressor, const struct stack *stack,
                                    enum rule_target target) {
    _Static_assert(RULE_BAD_FREE < sizeof(struct stack), "keys of different stacks must differ");
    char *key = (char *)stack + target;
    void *answer = NULL;
    if (g_hash_table_lookup_extended(suppressor->answers, key, NULL, &answer)) return answer;

    const struct rule *rule = NULL;
    if (suppressor->sanitizer && target != RULE_BAD_FREE)
        rule = sanitizer_rules_match(suppressor->sanitizer, stack);
    if (!rule && suppressor->valgrind) rule = valgrind_rules_match(suppressor->valgrind, stack, target);
    g_hash_table_insert(suppressor->answers, key, (void *)rule);
    return rule;
}
