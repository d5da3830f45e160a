#include "analysis/result.h"

#include "analysis/folding.h"
#include "analysis/leak_id.h"
#include "analysis/scope.h"
#include "analysis/sites.h"

static void misuse_free(void *misuse) {
    g_array_unref(((struct misuse *)misuse)->hits);
    g_free(misuse);
}

static guint misuse_hash(gconstpointer misuse) {
    return stack_hash(&((const struct misuse *)misuse)->site->stack);
}

static gboolean misuse_equal(gconstpointer a, gconstpointer b) {
    const struct misuse *left = a;
    const struct misuse *right = b;
    return left->kind == right->kind && left->verdict.status == right->verdict.status &&
           left->verdict.rule == right->verdict.rule && stack_equal(&left->site->stack, &right->site->stack);
}

static void add_misuses(struct result *result, const struct process *process, GHashTable *known) {
    for (size_t i = 0; i < process->misuse_count; i++) {
        const struct leaks_misuse *recorded = &process->misuses[i];
        struct misuse key = {.kind = recorded->kind, .site = result_site(result, process, recorded->site)};
        key.verdict = screening_misuse(result->screening, process, key.site, key.kind);
        struct misuse *misuse = g_hash_table_lookup(known, &key);
        if (!misuse) {
            misuse = g_new(struct misuse, 1);
            *misuse = key;
            misuse->hits = g_array_new(false, false, sizeof(struct leak_hit));
            g_hash_table_add(known, misuse);
            g_ptr_array_add(result->misuses, misuse);
        }
        misuse->count += recorded->count;
        leak_hits_add(misuse->hits, process, (struct leaks_amount){.blocks = recorded->count});
    }
}

static void add_processes(struct result *result) {
    g_autoptr(GHashTable) misuses = g_hash_table_new(misuse_hash, misuse_equal);
    for (guint i = 0; i < result->recording->processes->len; i++) {
        const struct process *process = recording_process(result->recording, i);
        if (process_was_checked(process))
            result->checked++;
        else if (judge_excuse_for(result->judge, process))
            result->known_unchecked++;
        else if (screening_covers_process(result->screening, process))
            g_ptr_array_add(result->unchecked, (struct process *)process);
        amount_add(&result->reachable, process->reachable);
        add_misuses(result, process, misuses);
    }
}

static int leak_order(const void *a, const void *b) {
    const struct leak *left = *(struct leak *const *)a;
    const struct leak *right = *(struct leak *const *)b;
    int order = larger_first(right->verdict.status, left->verdict.status);
    if (!order) order = larger_first(left->total.bytes, right->total.bytes);
    if (!order) order = larger_first(left->total.blocks, right->total.blocks);
    return order ? order : leak_id_compare_sites(left->site, right->site);
}

static int misuse_order(const void *a, const void *b) {
    const struct misuse *left = *(struct misuse *const *)a;
    const struct misuse *right = *(struct misuse *const *)b;
    int order = larger_first(right->verdict.status, left->verdict.status);
    if (!order) order = larger_first(left->count, right->count);
    return order ? order : leak_id_compare_sites(left->site, right->site);
}

static int reclaimed_order(const void *a, const void *b) {
    return larger_first((*(struct site *const *)a)->reclaimed.bytes,
                        (*(struct site *const *)b)->reclaimed.bytes);
}

static int temporaries_order(const void *a, const void *b) {
    return larger_first((*(struct site *const *)a)->temporaries.blocks,
                        (*(struct site *const *)b)->temporaries.blocks);
}

static void sort_and_add_up(struct result *result) {
    const GPtrArray *sites = site_table_sites(result->site_table);
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        if (site->reclaimed.blocks) g_ptr_array_add(result->reclaimed, site);
        if (site->temporaries.blocks) g_ptr_array_add(result->temporaries, site);
    }
    g_ptr_array_sort(result->leaks, leak_order);
    g_ptr_array_sort(result->misuses, misuse_order);
    g_ptr_array_sort(result->reclaimed, reclaimed_order);
    g_ptr_array_sort(result->temporaries, temporaries_order);
    for (guint i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        result->totals[leak->verdict.status].leaks++;
        amount_add(&result->totals[leak->verdict.status].amount, leak->total);
    }
    for (guint i = 0; i < result->misuses->len; i++)
        result->new_misuses += ((const struct misuse *)result->misuses->pdata[i])->verdict.status == LEAK_NEW;
}

static int compare_uses(const void *left, const void *right) {
    const struct rule_use *a = left;
    const struct rule_use *b = right;
    int order = larger_first(a->amount.bytes, b->amount.bytes);
    return order ? order : larger_first(b->rule->index, a->rule->index);
}

static void count_use(GArray *uses, GHashTable *places, struct verdict verdict, struct leaks_amount amount) {
    struct rule_use unused = {.rule = verdict.rule};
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
    for (unsigned i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        count_use(uses, places, leak->verdict, leak->total);
    }
    for (unsigned i = 0; i < result->misuses->len; i++)
        count_use(uses, places, ((struct misuse *)result->misuses->pdata[i])->verdict,
                  (struct leaks_amount){0});
    g_array_sort(uses, compare_uses);
}

static bool saw_everything(const struct result *result) {
    const struct recording *recording = result->recording;
    g_autoptr(GPtrArray) unreadable = symbolizer_problems(result->symbolizer);
    if (recording->run.status != 0 || recording->run.reclaiming || result->unchecked->len ||
        unreadable->len || !recording->processes->len || result->coverage != COVERAGE_SOME)
        return false;
    for (unsigned i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (process->header.gaps && screening_covers_process(result->screening, process)) return false;
    }
    return true;
}

static void add_leaks(struct result *result) {
    const struct judge *judge = result->judge;
    struct folding *folding =
        folding_new(result->recording, result->symbolizer, result->site_table, result->screening);
    GPtrArray *leaks = folding_count(folding, NULL);
    result->baseline =
        baseline_compare(judge->baseline, leaks, result->symbolizer, judge->options.max_growth);
    if (result->baseline.verdicts) { // what a new leak shares with a known one is now its alone
        g_ptr_array_unref(leaks);
        leaks = folding_count(folding, result->baseline.verdicts);
        g_clear_pointer(&result->baseline.verdicts, g_free); // the leaks are about to change places
    }
    folding_free(folding);
    leak_id_separate(leaks);
    result->leaks = leaks;
}

struct result *result_new(const struct recording *recording, struct symbolizer *symbolizer,
                          const struct judge *judge) {
    struct result *result = g_new(struct result, 1);
    *result = (struct result){.recording = recording,
                              .symbolizer = symbolizer,
                              .judge = judge,
                              .misuses = g_ptr_array_new_with_free_func(misuse_free),
                              .unchecked = g_ptr_array_new(),
                              .reclaimed = g_ptr_array_new(),
                              .temporaries = g_ptr_array_new(),
                              .rules_used = g_array_new(false, false, sizeof(struct rule_use)),
                              .site_table = site_table_new(recording, symbolizer),
                              .screening = screening_new(judge, recording)};
    add_leaks(result);
    add_processes(result);
    sort_and_add_up(result);
    find_rules_used(result->rules_used, result);
    result->refused_rules = screening_refusals(result->screening);
    result->coverage =
        judge->options.is_one_process ? COVERAGE_SOME : screening_coverage(result->screening, recording);
    if (!judge->options.only || !judge->options.only[0])
        result->only_hint = scope_suggest(recording, result->leaks);
    result->saw_everything = saw_everything(result);
    result->ruling = status_decide(result);
    return result;
}

struct result result_with_sequel(const struct result *result, struct sequel sequel) {
    struct result copy = *result;
    copy.sequel = sequel;
    copy.ruling = status_decide(&copy);
    return copy;
}

void result_free(struct result *result) {
    if (!result) return;
    g_ptr_array_unref(result->leaks);
    g_ptr_array_unref(result->misuses);
    g_ptr_array_unref(result->unchecked);
    g_ptr_array_unref(result->reclaimed);
    g_ptr_array_unref(result->temporaries);
    baseline_comparison_clear(&result->baseline);
    g_array_unref(result->rules_used);
    g_free(result->only_hint);
    screening_free(result->screening);
    site_table_free(result->site_table);
    g_free(result);
}

const struct site *result_site(const struct result *result, const struct process *process, uint32_t index) {
    return site_table_get(result->site_table, process, index);
}

const GPtrArray *result_all_sites(const struct result *result) {
    return site_table_complete(result->site_table);
}

static int reachable_order(const void *a, const void *b) {
    return larger_first((*(struct site *const *)a)->reachable.bytes,
                        (*(struct site *const *)b)->reachable.bytes);
}

GPtrArray *result_reachable_sites(const struct result *result) {
    const GPtrArray *all = result_all_sites(result);
    GPtrArray *sites = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (((const struct site *)all->pdata[i])->reachable.blocks) g_ptr_array_add(sites, all->pdata[i]);
    g_ptr_array_sort(sites, reachable_order);
    return sites;
}

struct leaks_amount result_reclaimed(const struct result *result) {
    struct leaks_amount sum = {0};
    for (guint i = 0; i < result->reclaimed->len; i++)
        amount_add(&sum, ((const struct site *)result->reclaimed->pdata[i])->reclaimed);
    return sum;
}
