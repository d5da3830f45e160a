// Compares leaks with a baseline: which are known, which grew, and which entries are left over.
#pragma once

#include "analysis/leak.h"

// The leaks that one entry stands for, added up.
struct entry_use {
    const struct baseline_entry *entry;
    const struct site *site; // of the first
    struct leaks_amount now;
};

struct baseline_comparison {
    struct verdict *verdicts; // one for each leak; NULL if no entry matched
    GHashTable *uses;         // an entry that matched -> struct entry_use
    GArray *grown;            // struct entry_use: those now larger than their entry, most growth first
    GPtrArray *stale;         // const struct baseline_entry *: those that matched nothing
};

// `file` may be NULL. Only new leaks can match, and one that has outgrown its entry stays new.
struct baseline_comparison baseline_compare(const struct baseline_file *file, const GPtrArray *leaks,
                                            struct symbolizer *symbolizer, double max_growth);
void baseline_comparison_clear(struct baseline_comparison *comparison);

// The entry that would stand for a process that was not checked.
struct baseline_unchecked baseline_describe_unchecked(const struct process *process);

// Adds an entry for each leak that is new.
void baseline_add_new_leaks(struct baseline_file *file, const GPtrArray *leaks,
                            struct symbolizer *symbolizer);
