#include "heap/quarantine.h"

#include "base/vector.h"
#include "heap/central.h"
#include "os/lock.h"

enum { QUARANTINE_BYTES = 2 << 20 };

static struct lock lock;
static VECTOR(uintptr_t) held;
static size_t held_bytes;
static _Atomic bool over;

bool quarantine_hold(const struct block *block) {
    if (over) return false;
    lock_acquire(&lock, RANK_QUARANTINE);
    bool kept = !over && held_bytes < QUARANTINE_BYTES && VECTOR_PUSH(&held, block->start);
    if (kept) held_bytes += size_classes[block->class_id].slot_bytes;
    lock_release(&lock, RANK_QUARANTINE);
    if (!kept) quarantine_end();
    return kept;
}

void quarantine_end(void) {
    lock_acquire(&lock, RANK_QUARANTINE);
    over = true;
    VECTOR_EACH (start, &held) {
        struct block block;
        if (block_find_small(*start, &block)) central_return_one(&block);
    }
    VECTOR_FREE(&held);
    held_bytes = 0;
    lock_release(&lock, RANK_QUARANTINE);
}

bool quarantine_is_over(void) {
    return over;
}

size_t quarantine_bytes(void) {
    return held_bytes;
}

void quarantine_lock(void) {
    lock_acquire(&lock, RANK_QUARANTINE);
}

void quarantine_unlock(void) {
    lock_release(&lock, RANK_QUARANTINE);
}
