#include "analysis/result.h"

#include "analysis/folding.h"
#include "analysis/judge.h"
#include "analysis/leak_id.h"
#include "analysis/sites.h"
#include "read/progress.h"

enum { PROGRESS_STEP = 1024 };

const char *leak_status_name(enum leak_status status) {
    static const char *const names[] = {"new", "known", "suppressed", "out-of-scope"};
    return names[status];
}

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
           left->verdict.cause == right->verdict.cause &&
           stack_equal(&left->site->stack, &right->site->stack);
}

static void add_misuses(struct result *result, const struct process *process, GHashTable *known) {
    for (size_t i = 0; i < process->misuse_count; i++) {
        const struct leaks_misuse *recorded = &process->misuses[i];
        struct misuse key = {.kind = recorded->kind, .site = result_site(result, process, recorded->site)};
        if (result->judge) key.verdict = judge_misuse(result->judge, process, key.site, key.kind);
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
        else if (result->judge && judge_excuses_process(result->judge, process))
            result->known_unchecked++;
        else if (!result->judge || judge_covers_process(result->judge, process))
            g_ptr_array_add(result->unchecked, (struct process *)process);
        amount_add(&result->reachable, process->reachable);
        add_misuses(result, process, misuses);
        for (uint32_t site = 0; site < process->site_count; site++)
            if (process->sites[site].reclaimed.blocks || process->sites[site].temporaries.blocks)
                result_site(result, process, site);
    }
}

static int larger_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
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

static bool has_known_leak(const struct result *result) {
    for (guint i = 0; i < result->leaks->len; i++)
        if (((const struct leak *)result->leaks->pdata[i])->verdict.status == LEAK_KNOWN) return true;
    return false;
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

struct result *result_new(const struct recording *recording, struct symbolizer *symbolizer,
                          struct judge *judge) {
    struct result *result = g_new(struct result, 1);
    *result = (struct result){.recording = recording,
                              .symbolizer = symbolizer,
                              .judge = judge,
                              .leaks = g_ptr_array_new_with_free_func((GDestroyNotify)leak_free),
                              .misuses = g_ptr_array_new_with_free_func(misuse_free),
                              .unchecked = g_ptr_array_new(),
                              .reclaimed = g_ptr_array_new(),
                              .temporaries = g_ptr_array_new(),
                              .site_table = site_table_new(recording, symbolizer)};
    struct folding *folding = folding_new(result);
    folding_attribute(folding);
    add_processes(result);
    if (judge)
        judge_finish(judge, result);
    else
        leak_id_separate(result, NULL);
    if (has_known_leak(result)) folding_attribute(folding); // what a new leak holds too is now its alone
    folding_free(folding);
    sort_and_add_up(result);
    return result;
}

void result_free(struct result *result) {
    if (!result) return;
    g_ptr_array_unref(result->leaks);
    g_ptr_array_unref(result->misuses);
    g_ptr_array_unref(result->unchecked);
    g_ptr_array_unref(result->reclaimed);
    g_ptr_array_unref(result->temporaries);
    site_table_free(result->site_table);
    g_free(result);
}

const struct site *result_site(const struct result *result, const struct process *process, uint32_t index) {
    return site_table_get(result->site_table, process, index);
}

const GPtrArray *result_all_sites(const struct result *result) {
    const struct recording *recording = result->recording;
    uint64_t total = 0;
    uint64_t done = 0;
    for (guint i = 0; i < recording->processes->len; i++)
        total += recording_process(recording, i)->site_count;
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        for (uint32_t site = 0; site < process->site_count; site++) {
            if (done++ % PROGRESS_STEP == 0) progress_show("Reading symbols", done, total);
            result_site(result, process, site);
        }
    }
    progress_clear();
    return site_table_sites(result->site_table);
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

bool result_is_incomplete(const struct result *result) {
    return result->unchecked->len > 0 || (result->judge && judge_findings(result->judge)->judged_nothing);
}

int result_exit_status(const struct result *result, bool allow_unchecked) {
    if (result->totals[LEAK_NEW].leaks > 0 || result->new_misuses > 0) return STATUS_NEW_LEAKS;
    return result_is_incomplete(result) && !allow_unchecked ? STATUS_UNCHECKED : STATUS_CLEAN;
}
