// Folds the groups of lost blocks of all processes into leaks.
#pragma once

#include "analysis/screening.h"
#include "analysis/sites.h"

// Where each leak starts, and what holds what. It never changes once it is made.
struct folding;

struct folding *folding_new(const struct recording *recording, struct symbolizer *symbolizer,
                            struct site_table *sites, struct screening *screening);
void folding_free(struct folding *folding);

// Counts each lost block under one leak, and returns a new array of struct leak *, always in the same order.
// A block that several leaks hold goes to the one with the first status, then the lowest id. So the amounts
// depend on `verdicts`, which has one for each leak, or is NULL for those of the screening.
GPtrArray *folding_count(const struct folding *folding, const struct verdict *verdicts);
