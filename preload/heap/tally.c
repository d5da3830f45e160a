#include "heap/tally.h"

#include "os/lock.h"

struct table tallies = {.record_size = sizeof(struct tally)};
static struct lock lock;

struct tally *tally_open(stack_id site) {
    static struct tally unread;
    lock_acquire(&lock);
    struct tally *tally = table_insert(&tallies, site);
    return tally ? tally : &unread;
}

void tallies_clear_counts(void) {
    TABLE_EACH (struct tally, tally, &tallies)
        *tally = (struct tally){.site = tally->site, .exempt = tally->exempt};
}

void tallies_lock(void) {
    lock_acquire(&lock);
}

void tallies_unlock(void) {
    lock_release(&lock);
}
