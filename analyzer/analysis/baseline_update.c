#include "analysis/baseline_update.h"

#include "read/outcome.h"
#include "read/output_file.h"

#include <string.h>

// Maps each entry that matched to the id that it should have: its own if a leak has that, else a leak's.
static GHashTable *find_ids(const struct result *result) {
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < result->leaks->len; i++) {
        struct leak *leak = result->leaks->pdata[i];
        const struct baseline_entry *entry = leak->verdict.match.entry;
        if (entry && (!g_hash_table_contains(ids, entry) || strcmp(leak->id, entry->id) == 0))
            g_hash_table_insert(ids, (void *)entry, leak->id);
    }
    return ids;
}

static void carry_over_entries(const struct result *result, struct baseline_file *next,
                               struct baseline_update *update) {
    const struct baseline_file *baseline = result->judge->baseline;
    g_autoptr(GHashTable) ids = find_ids(result);
    g_string_assign(next->preamble, baseline->preamble->str);
    for (unsigned i = 0; i < baseline->entries->len; i++) {
        const struct baseline_entry *old = baseline->entries->pdata[i];
        const struct entry_use *use = g_hash_table_lookup(result->baseline.uses, old);
        struct baseline_entry entry = *old;
        if (use && (result->saw_everything || use->now.bytes > old->amount.bytes)) entry.amount = use->now;
        if (use && !old->any_caller) memcpy(entry.id, g_hash_table_lookup(ids, old), sizeof entry.id);
        if (use || !result->saw_everything)
            baseline_file_add(next, &entry);
        else
            update->removed++;
    }
}

// A crash may be chance, so it is listed only with --allow-unchecked.
static void list_unchecked(const struct result *result, struct baseline_file *next,
                           struct baseline_update *update) {
    const struct judge *judge = result->judge;
    g_autoptr(GList) kept = result->saw_everything ? NULL : g_hash_table_get_keys(judge->baseline->unchecked);
    for (const GList *link = kept; link; link = link->next) baseline_file_add_unchecked(next, link->data);
    for (unsigned i = 0; i < result->recording->processes->len; i++) {
        const struct baseline_unchecked *known =
            judge_excuse_for(judge, recording_process(result->recording, i));
        if (known) baseline_file_add_unchecked(next, known);
    }
    for (unsigned i = 0; i < result->unchecked->len; i++) {
        struct baseline_unchecked entry = baseline_describe_unchecked(result->unchecked->pdata[i]);
        bool has_a_name = outcome_parse_reason(outcome_name(entry.reason)) != 0;
        if (outcome_is_lasting(entry.reason) || (judge->options.allow_unchecked && has_a_name))
            baseline_file_add_unchecked(next, &entry);
        else
            update->leaves_unchecked = true;
    }
    update->unchecked = g_hash_table_size(next->unchecked);
}

bool baseline_update_write(const struct result *result, struct baseline_update *update, GError **error) {
    *update = (struct baseline_update){0};
    struct baseline_file *next = baseline_file_new();
    carry_over_entries(result, next, update);
    list_unchecked(result, next, update);
    baseline_add_new_leaks(next, result->leaks, result->symbolizer);
    update->added = (unsigned)result->totals[LEAK_NEW].leaks;
    update->entries = next->entries->len;
    g_autoptr(GString) text = baseline_file_format(next);
    baseline_file_free(next);

    struct output_file file;
    if (!output_file_open(&file, result->judge->options.baseline, error)) return false;
    fwrite(text->str, 1, text->len, file.stream); // the commit sees any error
    return output_file_commit(&file, error);
}
