// What is counted for a site, beyond its blocks. Few sites have counts.
#pragma once

#include "base/table.h"
#include "stacks/stacks.h"

struct site_counts {
    uint64_t site;
    struct leaks_amount reclaimed, temporaries;
    uint64_t allocations;
    uint64_t misuses[LEAKS_FORBIDDEN_ALLOCATION + 1]; // by enum leaks_misuse_kind
    bool exempt;                                      // the program hides pointers to this site's blocks
};

// Under the lock, or in a stopped world or a snapshot.
extern HIDDEN struct table counted_sites;

// Takes the lock, for the caller to release. If memory is short, the counts are ones that nobody reads.
struct site_counts *site_counts_open(stack_id site);

// Takes the lock itself.
bool site_counts_have_misuses(void);

// So that no later report repeats them, such as a forked child's.
void site_counts_clear(void);

void site_counts_lock(void);
void site_counts_unlock(void);

static inline void amount_add(struct leaks_amount *amount, uint64_t blocks, uint64_t bytes) {
    amount->blocks += blocks;
    amount->bytes += bytes;
}
