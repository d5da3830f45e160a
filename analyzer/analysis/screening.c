#include "analysis/screening.h"

#include "analysis/scope.h"
#include "analysis/suppressor.h"

#include <string.h>

struct screening {
    struct suppressor *given;     // or NULL
    GHashTable *by_text;          // what __lsan_default_suppressions() returned -> a suppressor, or NULL
    struct suppressor **built_in; // those, by process
    GPtrArray *refusals;          // char *
    struct scope *scope;          // or NULL
};

static struct suppressor *parse_built_in(struct screening *screening, const struct process *process) {
    g_autofree char *name =
        g_strdup_printf("__lsan_default_suppressions() of %s", basename(process->executable));
    g_autoptr(GBytes) content = g_bytes_new_static(process->rules, strlen(process->rules));
    g_autoptr(GPtrArray) rules = suppression_file_new_rules();
    g_autoptr(GError) error = NULL;
    if (suppression_file_parse(name, content, rules, &error)) return suppressor_new(g_steal_pointer(&rules));
    g_ptr_array_add(screening->refusals, g_strdup_printf("%s; none of its rules were used", error->message));
    return NULL;
}

struct screening *screening_new(const struct judge *judge, const struct recording *recording) {
    struct screening *screening = g_new0(struct screening, 1);
    if (judge->rules->len) screening->given = suppressor_new(g_ptr_array_ref(judge->rules));
    if (judge->options.only && judge->options.only[0]) screening->scope = scope_new(judge->options.only);
    screening->refusals = g_ptr_array_new_with_free_func(g_free);
    screening->by_text =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)suppressor_free);
    screening->built_in = g_new0(struct suppressor *, recording->processes->len);
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (!process->rules || (!process->group_count && !process->misuse_count)) continue;
        if (!g_hash_table_contains(screening->by_text, process->rules))
            g_hash_table_insert(screening->by_text, process->rules, parse_built_in(screening, process));
        screening->built_in[i] = g_hash_table_lookup(screening->by_text, process->rules);
    }
    return screening;
}

void screening_free(struct screening *screening) {
    suppressor_free(screening->given);
    g_hash_table_unref(screening->by_text);
    g_free((void *)screening->built_in);
    g_ptr_array_unref(screening->refusals);
    scope_free(screening->scope);
    g_free(screening);
}

static struct verdict apply_rules(struct screening *screening, const struct process *process,
                                  const struct site *site, enum rule_target target) {
    struct suppressor *const sets[] = {screening->given, screening->built_in[process->index]};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        const struct rule *rule = sets[i] ? suppressor_match(sets[i], &site->stack, target) : NULL;
        if (rule) return (struct verdict){LEAK_SUPPRESSED, .rule = rule};
    }
    return (struct verdict){.status = LEAK_NEW};
}

static struct verdict apply_scope(struct screening *screening, const struct process *process,
                                  const struct site *const *sites, size_t count) {
    bool inside = screening_covers_process(screening, process);
    for (size_t i = 0; i < count && !inside; i++)
        inside = scope_has_stack(screening->scope, &sites[i]->stack);
    return (struct verdict){.status = inside ? LEAK_NEW : LEAK_OUT_OF_SCOPE};
}

struct verdict screening_leak(struct screening *screening, const struct process *process,
                              const struct site *const *sites, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct verdict verdict = apply_rules(screening, process, sites[i], RULE_LEAK);
        if (verdict.rule) return verdict;
    }
    return apply_scope(screening, process, sites, count);
}

struct verdict screening_misuse(struct screening *screening, const struct process *process,
                                const struct site *site, enum leaks_misuse_kind kind) {
    struct verdict verdict = {.status = LEAK_NEW};
    if (kind != LEAKS_FORBIDDEN_ALLOCATION) verdict = apply_rules(screening, process, site, RULE_BAD_FREE);
    return verdict.rule ? verdict : apply_scope(screening, process, &site, 1);
}

bool screening_has_rules(const struct screening *screening, const struct process *process) {
    return screening->given || screening->built_in[process->index];
}

struct verdict screening_held(struct screening *screening, const struct process *process,
                              const struct site *site) {
    return apply_rules(screening, process, site, RULE_HELD);
}

bool screening_covers_process(struct screening *screening, const struct process *process) {
    return !screening->scope || scope_has_process(screening->scope, process);
}

enum coverage screening_coverage(struct screening *screening, const struct recording *recording) {
    if (!screening->scope || scope_was_reached(screening->scope, recording)) return COVERAGE_SOME;
    return scope_has_library(screening->scope) ? COVERAGE_PERHAPS_LIBRARIES : COVERAGE_NONE;
}

const GPtrArray *screening_refusals(const struct screening *screening) {
    return screening->refusals;
}
