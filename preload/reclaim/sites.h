// What reclaiming has learned of sites: which leak, which hide their pointers, and how much each gave back.
#pragma once

#include "stacks/stacks.h"

#include <stdatomic.h>

// A bit for each site that is known to leak; NULL unless spilling.
extern HIDDEN _Atomic uint64_t *leaking_sites;

extern HIDDEN _Atomic bool any_site_is_leaking;

bool reclaim_sites_track_leaks(void);
void reclaim_site_leaks(stack_id site);

static inline bool reclaim_site_is_leaking(stack_id site) {
    return leaking_sites &&
           atomic_load_explicit(&leaking_sites[site / 64], memory_order_relaxed) >> site % 64 & 1;
}

// The program freed a suspect of this site.
void reclaim_site_exempt(stack_id site);
// How many sites are exempt.
extern HIDDEN _Atomic size_t exempt_site_count;

// Adds up neighbouring blocks of one site before it takes the lock of the counts. All zeros to begin with.
struct reclaim_counter {
    stack_id site;
    struct leaks_amount amount;
};
void reclaim_count(struct reclaim_counter *counter, stack_id site, size_t bytes);
void reclaim_count_finish(struct reclaim_counter *counter);

// Written under the lock of safepoint/pause.h.
extern HIDDEN struct leaks_stats reclaim_stats;
