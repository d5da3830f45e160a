#include "reclaim/sites.h"

#include "heap/site_counts.h"
#include "os/memory.h"

_Atomic uint64_t *leaking_sites;
_Atomic bool any_site_is_leaking;
_Atomic size_t exempt_site_count;
struct leaks_stats reclaim_stats;

bool reclaim_sites_track_leaks(void) {
    leaking_sites = memory_map((1U << STACK_ID_BITS) / 8);
    return leaking_sites != NULL;
}

void reclaim_site_leaks(stack_id site) {
    if (!leaking_sites || reclaim_site_is_leaking(site)) return;
    leaking_sites[site / 64] |= 1UL << site % 64;
    any_site_is_leaking = true;
}

void reclaim_site_exempt(stack_id site) {
    struct site_counts *counts = site_counts_open(site);
    exempt_site_count += !counts->exempt;
    counts->exempt = true;
    site_counts_unlock();
}

void reclaim_count(struct reclaim_counter *counter, stack_id site, size_t bytes) {
    if (site != counter->site) reclaim_count_finish(counter);
    counter->site = site;
    amount_add(&counter->amount, 1, bytes);
}

void reclaim_count_finish(struct reclaim_counter *counter) {
    if (!counter->amount.blocks) return;
    amount_add(&site_counts_open(counter->site)->reclaimed, counter->amount.blocks, counter->amount.bytes);
    site_counts_unlock();
    amount_add(&reclaim_stats.reclaimed, counter->amount.blocks, counter->amount.bytes);
    counter->amount = (struct leaks_amount){0};
}
