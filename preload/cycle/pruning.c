#include "cycle/pruning.h"

#include "heap/heap.h"
#include "heap/site_counts.h"
#include "os/lock.h"

static void keep_site(const struct block *block, uint32_t word, void *last) {
    (void)block;
    if (word_site(word) != *(stack_id *)last) stack_keep(*(stack_id *)last = word_site(word));
}

// The sites of spilled blocks have counts, so those blocks need not be read.
static size_t keep_used(void) {
    stack_id last = 0;
    size_t visited = heap_each_block(keep_site, &last);
    site_counts_lock();
    TABLE_EACH (const struct site_counts, counts, &counted_sites) stack_keep((stack_id)counts->site);
    site_counts_unlock();
    return visited;
}

void pruning_run(void) {
    if (!lock_any_held()) stacks_prune(keep_used);
}
