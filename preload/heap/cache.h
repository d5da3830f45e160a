// A thread's stock of free slots, which makes most allocations and frees a few instructions.
// A slot may go to any thread's cache, whoever allocated it. Only the owner touches a cache.
#pragma once

#include "heap/central.h"

// A stack within the cache's `slots`. All three are equal until the class is first used.
struct bin {
    uint16_t top, bottom, limit, refills;
};

enum { CACHE_SLOTS = 6400 };

struct heap_cache {
    uint16_t slots_assigned;
    struct bin bins[CLASS_COUNT];
    struct slot slots[CACHE_SLOTS];
};

ALWAYS_INLINE bool heap_cache_pop(struct heap_cache *cache, unsigned class_id, struct slot *slot) {
    struct bin *bin = &cache->bins[class_id];
    if (UNLIKELY(bin->top == bin->bottom)) return false;
    *slot = cache->slots[--bin->top];
    return true;
}

ALWAYS_INLINE bool heap_cache_has_room(const struct heap_cache *cache, unsigned class_id) {
    return cache->bins[class_id].top != cache->bins[class_id].limit;
}

ALWAYS_INLINE void heap_cache_push(struct heap_cache *cache, const struct block *block) {
    cache->slots[cache->bins[block->class_id].top++] = (struct slot){block->start, block->word};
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
