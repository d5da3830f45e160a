#include "analysis/baseline.h"

#include "analysis/baseline_match.h"
#include "analysis/leak_id.h"
#include "analysis/twins.h"
#include "read/interned.h"

#include <string.h>

// ---- Describing leaks as entries ----

static const char *base_name(const char *path) {
    return interned(*basename(path) ? basename(path) : "?");
}

// Fills `signature`, which has the chain, and returns the rest.
static struct baseline_entry describe(struct signature *signature, struct symbolizer *symbolizer,
                                      const struct leak *leak, const struct site *site) {
    const struct stack *stack = &site->stack;
    const struct process *first = g_array_index(leak->hits, struct leak_hit, 0).process;
    signature_of(signature, symbolizer, first, stack);
    struct baseline_entry entry = {.amount = leak->total};
    memcpy(entry.id, site == leak->site ? leak->id : site->id, sizeof entry.id);
    const char *allocator = stack_allocator_symbol(stack);
    entry.allocator = interned(g_str_has_prefix(allocator, "_Z") ? "new" : allocator);

    // Processes come in any order, and the text must not depend on it.
    const char *program = first->executable;
    for (unsigned i = 1; i < leak->hits->len; i++) {
        const char *other = g_array_index(leak->hits, struct leak_hit, i).process->executable;
        if (strcmp(basename(other), basename(program)) < 0) program = other;
    }
    entry.program = base_name(program);
    for (uint32_t i = stack->shown; i-- > 0 && !entry.file;)
        if (stack->frames[i]->is_own && stack->frames[i]->path)
            entry.file = base_name(stack->frames[i]->path);
    return entry;
}

struct baseline_unchecked baseline_describe_unchecked(const struct process *process) {
    return (struct baseline_unchecked){.program = base_name(process->executable),
                                       .reason = process->header.outcome};
}

void baseline_add_new_leaks(struct baseline_file *file, const GPtrArray *leaks,
                            struct symbolizer *symbolizer) {
    struct twins *twins = twins_new(symbolizer);
    for (unsigned i = 0; i < leaks->len; i++) {
        const struct leak *leak = leaks->pdata[i];
        if (leak->verdict.status != LEAK_NEW) continue;
        struct signature signature;
        struct baseline_entry entry = describe(&signature, symbolizer, leak, leak->site);
        twins_hide(twins, &leak->site->stack, &signature);
        entry.chain = signature.chain;
        baseline_file_add(file, &entry);
    }
    twins_free(twins);
}

static int compare_suspects(const void *a, const void *b) {
    return leak_id_compare_sites(((const struct suspect *)a)->site, ((const struct suspect *)b)->site);
}

static void suspect_clear(void *suspect) {
    g_free((void *)((struct suspect *)suspect)->as_entry.chain.names);
}

struct lineup {
    struct symbolizer *symbolizer;
    struct twins *twins;
    GArray *suspects;
    GArray *alternatives;
};

static void add_suspect(const struct lineup *lineup, const struct leak *leak, uint32_t index,
                        const struct site *site) {
    struct signature signature;
    struct suspect suspect = {index, site, .is_rest_of_cycle = site != leak->site,
                              .as_entry = describe(&signature, lineup->symbolizer, leak, site)};
    suspect.is_nameless = signature.is_nameless;
    suspect.as_entry.chain = call_chain_copy(&signature.chain);
    if (twins_hide(lineup->twins, &site->stack, &signature)) {
        g_array_append_val(lineup->alternatives,
                           suspect); // an entry may have the very name that this build has
        suspect.as_entry.chain = call_chain_copy(&signature.chain);
        suspect.has_twins = true;
    }
    g_array_append_vals(suspect.is_rest_of_cycle ? lineup->alternatives : lineup->suspects, &suspect, 1);
}

static struct match *match_leaks(const struct baseline_file *file, const GPtrArray *leaks,
                                 struct symbolizer *symbolizer) {
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(struct suspect));
    g_autoptr(GArray) alternatives = g_array_new(false, false, sizeof(struct suspect));
    g_array_set_clear_func(suspects, suspect_clear);
    g_array_set_clear_func(alternatives, suspect_clear);
    struct lineup lineup = {symbolizer, twins_new(symbolizer), suspects, alternatives};
    for (uint32_t i = 0; i < leaks->len; i++) {
        const struct leak *leak = leaks->pdata[i];
        if (leak->verdict.status != LEAK_NEW) continue;
        add_suspect(&lineup, leak, i, leak->site);
        // A cycle is named after its site with the lowest id, and the build that wrote the entry may have had
        // another.
        for (unsigned j = 0; j < leak->parts->len; j++) {
            const struct leak_part *part = &g_array_index(leak->parts, struct leak_part, j);
            if (part->is_in_cycle) add_suspect(&lineup, leak, i, part->site);
        }
    }
    twins_free(lineup.twins);
    g_array_sort(suspects, compare_suspects);
    g_array_sort(alternatives, compare_suspects);
    return baseline_match(file, suspects, alternatives, leaks->len);
}

// ---- What the matches come to ----

static void add_use(GHashTable *uses, const struct leak *leak, const struct match *match) {
    struct entry_use *use = g_hash_table_lookup(uses, match->entry);
    if (!use) {
        use = g_new0(struct entry_use, 1);
        use->entry = match->entry;
        g_hash_table_insert(uses, (void *)match->entry, use);
    }
    if (!use->site || match->gives_id) use->site = leak->site;
    amount_add(&use->now, leak->total);
}

static int compare_growth(const void *left, const void *right) {
    const struct entry_use *a = left;
    const struct entry_use *b = right;
    return larger_first(a->now.bytes - a->entry->amount.bytes, b->now.bytes - b->entry->amount.bytes);
}

// Small leaks vary by large factors from run to run.
static bool has_outgrown(const struct entry_use *use, double factor) {
    enum { HARMLESS_BYTES = 1 << 20 };
    uint64_t listed = use->entry->amount.bytes;
    return factor > 0 && use->now.bytes >= listed && use->now.bytes - listed >= HARMLESS_BYTES &&
           (double)use->now.bytes >= (double)listed * factor;
}

static struct verdict *verdicts_of(const GPtrArray *leaks, const struct match *matches, GHashTable *uses,
                                   double max_growth) {
    struct verdict *verdicts = g_new(struct verdict, leaks->len);
    for (unsigned i = 0; i < leaks->len; i++) {
        verdicts[i] = ((const struct leak *)leaks->pdata[i])->verdict;
        verdicts[i].match = matches[i];
        if (matches[i].entry && !has_outgrown(g_hash_table_lookup(uses, matches[i].entry), max_growth))
            verdicts[i].status = LEAK_KNOWN;
    }
    return verdicts;
}

struct baseline_comparison baseline_compare(const struct baseline_file *file, const GPtrArray *leaks,
                                            struct symbolizer *symbolizer, double max_growth) {
    struct baseline_comparison comparison = {.uses = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                             .grown = g_array_new(false, false, sizeof(struct entry_use)),
                                             .stale = g_ptr_array_new()};
    if (!file || file->entries->len == 0) return comparison;
    g_autofree struct match *matches = match_leaks(file, leaks, symbolizer);
    for (unsigned i = 0; i < leaks->len; i++)
        if (matches[i].entry) add_use(comparison.uses, leaks->pdata[i], &matches[i]);
    if (g_hash_table_size(comparison.uses))
        comparison.verdicts = verdicts_of(leaks, matches, comparison.uses, max_growth);

    for (unsigned i = 0; i < file->entries->len; i++) {
        struct baseline_entry *entry = file->entries->pdata[i];
        const struct entry_use *use = g_hash_table_lookup(comparison.uses, entry);
        if (!use)
            g_ptr_array_add(comparison.stale, entry);
        else if (use->now.bytes > entry->amount.bytes)
            g_array_append_vals(comparison.grown, use, 1);
    }
    g_array_sort(comparison.grown, compare_growth);
    return comparison;
}

void baseline_comparison_clear(struct baseline_comparison *comparison) {
    g_free(comparison->verdicts);
    g_hash_table_unref(comparison->uses);
    g_array_unref(comparison->grown);
    g_ptr_array_unref(comparison->stale);
}
