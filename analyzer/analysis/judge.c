#include "analysis/judge.h"

#include "analysis/baseline.h"
#include "analysis/leak_id.h"
#include "analysis/scope.h"
#include "analysis/suppressor.h"
#include "read/lines.h"
#include "read/outcome.h"
#include "read/output_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct judge {
    struct suppressor *given; // or NULL
    GHashTable *built_in;     // what __lsan_default_suppressions() returned -> a suppressor, or NULL
    const char *last_rules;   // of the process that was asked about last
    struct suppressor *last_built_in;
    GPtrArray *bad_built_in; // char *: why such a text was refused
    struct scope *scope;
    bool is_one_process;
    double max_growth;
    char *baseline_path;            // or NULL
    struct baseline_file *baseline; // likewise
    GHashTable *matched;            // an entry -> struct growth, whether or not it grew
    struct findings findings;
};

// ---- Reading the files ----

static bool load_rules(struct judge *judge, char *const *paths, GError **error) {
    g_autoptr(GPtrArray) rules = suppression_file_new_rules();
    for (; paths && *paths; paths++) {
        g_autoptr(GBytes) content = lines_load(*paths, error);
        if (!content || !suppression_file_parse(*paths, content, rules, error)) return false;
    }
    if (rules->len) judge->given = suppressor_new(g_steal_pointer(&rules));
    return true;
}

static bool load_baseline(struct judge *judge, const char *path, bool updating, GError **error) {
    judge->baseline_path = g_strdup(path);
    if (updating && !output_file_check(path, error)) return false;
    bool missing = access(path, F_OK) != 0 && errno == ENOENT;
    if (missing && !updating)
        return failure_set(error, "%s: no such baseline; write it with --update-baseline", path);
    g_autoptr(GBytes) content = missing ? g_bytes_new(NULL, 0) : lines_load(path, error);
    if (!content) return false;
    judge->baseline = updating && g_bytes_get_size(content) == 0 ? baseline_file_new()
                                                                 : baseline_file_parse(path, content, error);
    return judge->baseline != NULL;
}

struct judge *judge_new(const struct judge_options *options, GError **error) {
    struct judge *judge = g_new0(struct judge, 1);
    judge->built_in = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)suppressor_free);
    judge->bad_built_in = g_ptr_array_new_with_free_func(g_free);
    judge->matched = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    judge->findings = (struct findings){
        .rules_used = g_array_new(false, false, sizeof(struct rule_use)),
        .grown = g_array_new(false, false, sizeof(struct growth)),
        .stale = g_ptr_array_new(),
        .problems = g_ptr_array_new(),
    };
    judge->is_one_process = options->is_one_process;
    judge->max_growth = options->update_baseline ? 0 : options->max_growth; // an update accepts any size
    if (options->only && options->only[0]) judge->scope = scope_new(options->only);
    if (!load_rules(judge, options->suppressions, error) ||
        (options->baseline && !load_baseline(judge, options->baseline, options->update_baseline, error))) {
        judge_free(judge);
        return NULL;
    }
    judge->findings.baseline = judge->baseline_path;
    return judge;
}

void judge_free(struct judge *judge) {
    if (!judge) return;
    suppressor_free(judge->given);
    g_hash_table_unref(judge->built_in);
    g_ptr_array_unref(judge->bad_built_in);
    scope_free(judge->scope);
    g_free(judge->baseline_path);
    baseline_file_free(judge->baseline);
    g_hash_table_unref(judge->matched);
    g_array_unref(judge->findings.rules_used);
    g_array_unref(judge->findings.grown);
    g_ptr_array_unref(judge->findings.stale);
    g_ptr_array_unref(judge->findings.problems);
    g_free(judge->findings.only_hint);
    g_free(judge);
}

// ---- Rules and scope ----

static struct suppressor *parse_built_in(struct judge *judge, const struct process *process) {
    g_autofree char *name =
        g_strdup_printf("__lsan_default_suppressions() of %s", basename(process->executable));
    g_autoptr(GBytes) content = g_bytes_new_static(process->rules, strlen(process->rules));
    g_autoptr(GPtrArray) rules = suppression_file_new_rules();
    g_autoptr(GError) error = NULL;
    if (suppression_file_parse(name, content, rules, &error)) return suppressor_new(g_steal_pointer(&rules));
    g_ptr_array_add(judge->bad_built_in, g_strdup_printf("%s; none of its rules were used", error->message));
    return NULL;
}

static struct suppressor *built_in_rules(struct judge *judge, const struct process *process) {
    if (!process->rules) return NULL;
    if (process->rules == judge->last_rules) return judge->last_built_in;
    if (!g_hash_table_contains(judge->built_in, process->rules))
        g_hash_table_insert(judge->built_in, g_strdup(process->rules), parse_built_in(judge, process));
    judge->last_rules = process->rules;
    judge->last_built_in = g_hash_table_lookup(judge->built_in, process->rules);
    return judge->last_built_in;
}

static struct verdict apply_rules(struct judge *judge, const struct process *process, const struct site *site,
                                  enum rule_target target) {
    struct suppressor *const sets[] = {judge->given, built_in_rules(judge, process)};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        const struct rule *rule = sets[i] ? suppressor_match(sets[i], &site->stack, target) : NULL;
        if (rule) return (struct verdict){LEAK_SUPPRESSED, (void *)rule};
    }
    return (struct verdict){LEAK_NEW, NULL};
}

static struct verdict apply_scope(struct judge *judge, const struct process *process,
                                  const struct site *const *sites, size_t count) {
    bool inside = judge_covers_process(judge, process);
    for (size_t i = 0; i < count && !inside; i++) inside = scope_has_stack(judge->scope, &sites[i]->stack);
    return (struct verdict){inside ? LEAK_NEW : LEAK_OUT_OF_SCOPE, NULL};
}

struct verdict judge_leak(struct judge *judge, const struct process *process, const struct site *const *sites,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct verdict verdict = apply_rules(judge, process, sites[i], RULE_LEAK);
        if (verdict.cause) return verdict;
    }
    return apply_scope(judge, process, sites, count);
}

struct verdict judge_misuse(struct judge *judge, const struct process *process, const struct site *site,
                            enum leaks_misuse_kind kind) {
    struct verdict verdict = {LEAK_NEW, NULL};
    if (kind != LEAKS_FORBIDDEN_ALLOCATION) verdict = apply_rules(judge, process, site, RULE_BAD_FREE);
    return verdict.cause ? verdict : apply_scope(judge, process, &site, 1);
}

bool judge_has_rules(const struct judge *judge, const struct process *process) {
    return judge->given || process->rules;
}

struct verdict judge_held(struct judge *judge, const struct process *process, const struct site *site) {
    return apply_rules(judge, process, site, RULE_HELD);
}

bool judge_covers_process(struct judge *judge, const struct process *process) {
    return !judge->scope || scope_has_process(judge->scope, process);
}

static const struct baseline_unchecked *excuse_for(const struct judge *judge, const struct process *process) {
    if (!judge->baseline) return NULL;
    struct baseline_unchecked key = baseline_describe_unchecked(process);
    return g_hash_table_lookup(judge->baseline->unchecked, &key);
}

bool judge_excuses_process(const struct judge *judge, const struct process *process) {
    return excuse_for(judge, process) != NULL;
}

// ---- Findings ----

static int descending(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int compare_uses(const void *left, const void *right) {
    const struct rule_use *a = left;
    const struct rule_use *b = right;
    int order = descending(a->amount.bytes, b->amount.bytes);
    return order ? order : descending(b->rule->index, a->rule->index);
}

static void count_use(GArray *uses, GHashTable *places, struct verdict verdict, struct leaks_amount amount) {
    struct rule_use unused = {.rule = verdict_rule(verdict)};
    if (!unused.rule) return;
    if (!g_hash_table_contains(places, unused.rule)) {
        g_hash_table_insert(places, (void *)unused.rule, GUINT_TO_POINTER(uses->len));
        g_array_append_val(uses, unused);
    }
    struct rule_use *use =
        &g_array_index(uses, struct rule_use, GPOINTER_TO_UINT(g_hash_table_lookup(places, unused.rule)));
    use->leaks++;
    amount_add(&use->amount, amount);
}

static void find_rules_used(GArray *uses, const struct result *result) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_array_set_size(uses, 0);
    for (unsigned i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        count_use(uses, places, leak->verdict, leak->total);
    }
    for (unsigned i = 0; i < result->misuses->len; i++)
        count_use(uses, places, ((struct misuse *)result->misuses->pdata[i])->verdict,
                  (struct leaks_amount){0});
    g_array_sort(uses, compare_uses);
}

static int compare_growth(const void *left, const void *right) {
    const struct growth *a = left;
    const struct growth *b = right;
    return descending(a->now.bytes - a->entry->amount.bytes, b->now.bytes - b->entry->amount.bytes);
}

static void compare_with_baseline(struct judge *judge, const struct result *result) {
    g_hash_table_remove_all(judge->matched);
    for (unsigned i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        if (leak->verdict.status != LEAK_KNOWN) continue;
        const struct baseline_entry *entry = leak->verdict.cause;
        if (!g_hash_table_contains(judge->matched, entry))
            g_hash_table_insert(judge->matched, (void *)entry, g_new0(struct growth, 1));
        struct growth *growth = g_hash_table_lookup(judge->matched, entry);
        growth->entry = entry;
        if (!growth->leak || strcmp(leak->id, entry->id) == 0) growth->leak = leak;
        amount_add(&growth->now, leak->total);
    }
    g_array_set_size(judge->findings.grown, 0);
    g_ptr_array_set_size(judge->findings.stale, 0);
    for (unsigned i = 0; i < judge->baseline->entries->len; i++) {
        struct baseline_entry *entry = judge->baseline->entries->pdata[i];
        const struct growth *growth = g_hash_table_lookup(judge->matched, entry);
        if (!growth)
            g_ptr_array_add(judge->findings.stale, entry);
        else if (growth->now.bytes > entry->amount.bytes)
            g_array_append_vals(judge->findings.grown, growth, 1);
    }
    g_array_sort(judge->findings.grown, compare_growth);
}

// Small leaks vary by large factors from run to run.
static bool has_outgrown(const struct growth *growth, double factor) {
    enum { HARMLESS_BYTES = 1 << 20 };
    uint64_t listed = growth->entry->amount.bytes;
    return growth->now.bytes >= listed && growth->now.bytes - listed >= HARMLESS_BYTES &&
           (double)growth->now.bytes >= (double)listed * factor;
}

static void renew_outgrown(const struct judge *judge, const struct result *result) {
    for (unsigned i = 0; i < result->leaks->len; i++) {
        struct leak *leak = result->leaks->pdata[i];
        if (leak->verdict.status != LEAK_KNOWN) continue;
        const struct growth *growth = g_hash_table_lookup(judge->matched, leak->verdict.cause);
        if (!has_outgrown(growth, judge->max_growth)) continue;
        leak->verdict = (struct verdict){LEAK_NEW, NULL};
        leak->outgrown = &growth->entry->amount;
    }
}

static void forget_stacks(struct judge *judge) {
    if (judge->given) suppressor_forget_stacks(judge->given);
    GHashTableIter each;
    g_hash_table_iter_init(&each, judge->built_in);
    for (void *suppressor; g_hash_table_iter_next(&each, NULL, &suppressor);)
        if (suppressor) suppressor_forget_stacks(suppressor);
    judge->last_rules = NULL;
}

void judge_finish(struct judge *judge, const struct result *result) {
    struct findings *findings = &judge->findings;
    g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
    if (judge->baseline) baseline_match(judge->baseline, result, settled);
    leak_id_separate(result, settled);
    if (judge->baseline) compare_with_baseline(judge, result);
    if (judge->max_growth > 0) renew_outgrown(judge, result);
    find_rules_used(findings->rules_used, result);

    g_free(findings->only_hint);
    findings->only_hint = judge->scope ? NULL : scope_suggest(result);
    g_ptr_array_set_size(findings->problems, 0);
    g_ptr_array_extend(findings->problems, judge->bad_built_in, NULL, NULL);
    bool unreached =
        judge->scope && !judge->is_one_process && !scope_was_reached(judge->scope, result->recording);
    findings->judged_nothing = unreached && !scope_has_library(judge->scope);
    if (unreached)
        g_ptr_array_add(
            findings->problems,
            findings->judged_nothing
                ? "no program or library is under --only, so nothing was judged"
                : "no program under --only ran, so only its libraries were judged, if any was loaded");
    forget_stacks(judge);
}

const struct findings *judge_findings(const struct judge *judge) {
    return &judge->findings;
}

// ---- Updating the baseline ----

// Whether a leak that was not seen can be taken as fixed.
static bool saw_everything(struct judge *judge, const struct result *result) {
    const struct recording *recording = result->recording;
    g_autoptr(GPtrArray) unreadable = symbolizer_problems(result->symbolizer);
    if (recording->run.status != 0 || recording->run.reclaiming || result->unchecked->len ||
        unreadable->len || !recording->processes->len ||
        (judge->scope && !scope_was_reached(judge->scope, recording)))
        return false;
    for (unsigned i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (process->header.gaps && judge_covers_process(judge, process)) return false;
    }
    return true;
}

static void carry_over_entries(struct judge *judge, struct baseline_file *next) {
    struct baseline_update *update = &judge->findings.update;
    g_string_assign(next->preamble, judge->baseline->preamble->str);
    for (unsigned i = 0; i < judge->baseline->entries->len; i++) {
        const struct baseline_entry *old = judge->baseline->entries->pdata[i];
        const struct growth *match = g_hash_table_lookup(judge->matched, old);
        struct baseline_entry entry = *old;
        if (match && (!update->partial || match->now.bytes > old->amount.bytes)) entry.amount = match->now;
        if (match && !old->any_caller) memcpy(entry.id, match->leak->id, sizeof entry.id);
        if (match || update->partial)
            baseline_file_add(next, &entry);
        else
            update->removed++;
    }
}

static void list_unchecked(struct judge *judge, const struct result *result, bool any_reason,
                           struct baseline_file *next) {
    struct baseline_update *update = &judge->findings.update;
    g_autoptr(GList) kept = update->partial ? g_hash_table_get_keys(judge->baseline->unchecked) : NULL;
    for (const GList *link = kept; link; link = link->next) baseline_file_add_unchecked(next, link->data);
    for (unsigned i = 0; i < result->recording->processes->len; i++) {
        const struct baseline_unchecked *known = excuse_for(judge, recording_process(result->recording, i));
        if (known) baseline_file_add_unchecked(next, known);
    }
    for (unsigned i = 0; i < result->unchecked->len; i++) {
        struct baseline_unchecked entry = baseline_describe_unchecked(result->unchecked->pdata[i]);
        bool has_a_name = outcome_parse_reason(outcome_name(entry.reason)) != 0;
        if (outcome_is_lasting(entry.reason) || (any_reason && has_a_name))
            baseline_file_add_unchecked(next, &entry);
        else
            update->leaves_unchecked = true;
    }
    update->unchecked = g_hash_table_size(next->unchecked);
}

bool judge_update_baseline(struct judge *judge, const struct result *result, bool any_reason,
                           GError **error) {
    struct baseline_update *update = &judge->findings.update;
    *update = (struct baseline_update){.partial = !saw_everything(judge, result)};
    struct baseline_file *next = baseline_file_new();
    carry_over_entries(judge, next);
    list_unchecked(judge, result, any_reason, next);
    for (unsigned i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        if (leak->verdict.status != LEAK_NEW) continue;
        baseline_add_leak(next, result, leak);
        update->added++;
    }
    update->entries = next->entries->len;
    g_autoptr(GString) text = baseline_file_format(next);
    baseline_file_free(next);

    struct output_file file;
    if (!output_file_open(&file, judge->baseline_path, error)) return false;
    fwrite(text->str, 1, text->len, file.stream); // the commit sees any error
    update->done = output_file_commit(&file, error);
    return update->done;
}
