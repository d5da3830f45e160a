// Folds the groups of lost blocks of all processes into leaks.
#pragma once

#include "analysis/result.h"

struct folding;

// Fills result->leaks, judged but without amounts.
struct folding *folding_new(struct result *result);
void folding_free(struct folding *folding);

// Counts each lost block under one leak. A block that several leaks hold goes to the one with the first
// status, then the lowest id; so call it again if statuses have changed.
void folding_attribute(struct folding *folding);

void leak_free(struct leak *leak);

// Adds to the last hit if that is of the same process.
void leak_hits_add(GArray *hits, const struct process *process, struct leaks_amount amount);
