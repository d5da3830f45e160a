// A thread's stock of free slots, which makes most allocations and frees a few instructions.
// A slot may go to any thread's cache, whoever allocated it. Only the owner touches a cache.
#pragma once

#include "heap/central.h"

// A stack within the cache's `slots`. All three are NULL until the class is first used.
struct bin {
    struct slot *top, *bottom, *limit;
    size_t next_refill;
};

enum { CACHE_SLOTS = 11000 };

struct heap_cache {
    size_t slots_assigned, refills;
    struct bin bins[CLASS_COUNT];
    struct slot slots[CACHE_SLOTS];
};

ALWAYS_INLINE bool heap_cache_pop(struct heap_cache *cache, unsigned class_id, struct slot *slot) {
    struct bin *bin = &cache->bins[class_id];
    if (UNLIKELY(bin->top == bin->bottom)) return false;
    *slot = *--bin->top;
    return true;
}

// Clears the side word, and keeps the slot. False if the bin is full.
ALWAYS_INLINE bool heap_cache_push(struct heap_cache *cache, const struct block *block) {
    struct bin *bin = &cache->bins[block->class_id];
    struct slot *top = bin->top;
    if (UNLIKELY(top == bin->limit)) return false;
    atomic_store_explicit(block->word, 0, memory_order_relaxed);
    *top = (struct slot){block->start, block->word};
    bin->top = top + 1;
    return true;
}

// For an empty bin. False if memory is short.
bool heap_cache_refill(struct heap_cache *cache, unsigned class_id);
// For a full one.
void heap_cache_make_room(struct heap_cache *cache, unsigned class_id);

// Another thread may ask, and gets an estimate.
size_t heap_cache_bytes(const struct heap_cache *cache);

void heap_cache_flush(struct heap_cache *cache);
// In a forked child, for the cache of a thread that may have been halfway through anything.
void heap_cache_abandon(struct heap_cache *cache);
