#include "annotate/scope.h"

#include "cycle/collector.h"
#include "heap/heap.h"

// Under the pause lock. In the list, a 0 stands before each inner scope's blocks.
static VECTOR(uintptr_t) flagged;
static unsigned depth;
static bool incomplete;

static void flag(const struct block *block, uint32_t word, void *unused) {
    (void)unused;
    if (word & WORD_OUT_OF_SCOPE) return;
    block_change_flags(block, WORD_OUT_OF_SCOPE, 0);
    if (depth) incomplete |= !VECTOR_PUSH(&flagged, block->start);
}

void scope_begin(void) {
    collector_hold(false);
    pause_lock();
    incomplete = depth && (incomplete || !VECTOR_PUSH(&flagged, 0));
    heap_each_block(flag, NULL);
    depth++;
    pause_unlock();
}

bool scope_is_open(void) {
    return depth && !incomplete;
}

void scope_end(void) {
    pause_lock();
    bool was_open = depth != 0;
    depth -= was_open;
    pages_lock();
    for (uintptr_t start; flagged.count && (start = flagged.items[--flagged.count]);) {
        struct block block;
        if (block_find(start, &block)) block_change_flags(&block, 0, WORD_OUT_OF_SCOPE);
    }
    pages_unlock();
    pause_unlock();
    if (was_open) collector_release();
}
