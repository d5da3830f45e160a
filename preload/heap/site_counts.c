#include "heap/site_counts.h"

#include "os/lock.h"

struct table counted_sites = {.record_size = sizeof(struct site_counts)};
static struct lock lock;

struct site_counts *site_counts_open(stack_id site) {
    static struct site_counts unread;
    lock_acquire(&lock, RANK_SITE_COUNTS);
    struct site_counts *counts = table_insert(&counted_sites, site);
    return counts ? counts : &unread;
}

bool site_counts_have_misuses(void) {
    bool any = false;
    site_counts_lock();
    TABLE_EACH (const struct site_counts, counts, &counted_sites)
        for (size_t kind = 0; kind < COUNT_OF(counts->misuses); kind++) any |= counts->misuses[kind] != 0;
    site_counts_unlock();
    return any;
}

void site_counts_clear(void) {
    TABLE_EACH (struct site_counts, counts, &counted_sites)
        *counts = (struct site_counts){.site = counts->site, .exempt = counts->exempt};
}

void site_counts_lock(void) {
    lock_acquire(&lock, RANK_SITE_COUNTS);
}

void site_counts_unlock(void) {
    lock_release(&lock, RANK_SITE_COUNTS);
}
