#include "heap/cache.h"

#include <string.h>

enum { BIN_BYTES = 32 << 10, BIN_SLOTS_MAX = 64, FIRST_REFILL = 4 };

// CACHE_SLOTS has room for every class: test_heap checks that.
static struct bin *assigned_bin(struct heap_cache *cache, unsigned class_id) {
    struct bin *bin = &cache->bins[class_id];
    if (bin->limit == bin->bottom) {
        size_t capacity = MIN(MAX(BIN_BYTES / size_classes[class_id].slot_bytes, 1), BIN_SLOTS_MAX);
        bin->top = bin->bottom = cache->slots_assigned;
        bin->limit = cache->slots_assigned = (uint16_t)(bin->bottom + capacity);
    }
    return bin;
}

static size_t half_of(const struct bin *bin) {
    return (size_t)(bin->limit - bin->bottom + 1) / 2;
}

// A thread that allocates little takes little: refills start small and double.
bool heap_cache_refill(struct heap_cache *cache, unsigned class_id) {
    struct bin *bin = assigned_bin(cache, class_id);
    size_t wanted = (size_t)FIRST_REFILL << bin->refills;
    if (wanted < half_of(bin)) bin->refills++;
    central_lock(class_id);
    size_t count = central_take(class_id, cache->slots + bin->top,
                                MIN(MIN(wanted, half_of(bin)), (size_t)(bin->limit - bin->top)));
    bin->top = (uint16_t)(bin->top + count);
    bool any = bin->top != bin->bottom;
    central_unlock(class_id);
    return any;
}

// The bin changes only under the lock, since a signal handler that allocates may run on its release.
static void return_oldest(struct heap_cache *cache, unsigned class_id, size_t most) {
    struct bin *bin = &cache->bins[class_id];
    struct slot *bottom = cache->slots + bin->bottom;
    central_lock(class_id);
    size_t count = MIN(most, (size_t)(bin->top - bin->bottom));
    central_return(class_id, bottom, count);
    bin->top = (uint16_t)(bin->top - count);
    memmove(bottom, bottom + count, (size_t)(bin->top - bin->bottom) * sizeof *bottom);
    central_unlock(class_id);
}

void heap_cache_make_room(struct heap_cache *cache, unsigned class_id) {
    struct bin *bin = assigned_bin(cache, class_id);
    while (bin->top == bin->limit) return_oldest(cache, class_id, half_of(bin));
}

size_t heap_cache_bytes(const struct heap_cache *cache) {
    size_t bytes = 0;
    for (unsigned class_id = 0; class_id < CLASS_COUNT; class_id++) {
        struct bin bin = cache->bins[class_id];
        if (bin.top > bin.bottom) bytes += (size_t)(bin.top - bin.bottom) * size_classes[class_id].slot_bytes;
    }
    return bytes;
}

void heap_cache_flush(struct heap_cache *cache) {
    for (unsigned class_id = 0; class_id < CLASS_COUNT; class_id++) {
        struct bin *bin = &cache->bins[class_id];
        if (bin->top != bin->bottom) return_oldest(cache, class_id, SIZE_MAX);
        if (bin->refills) bin->refills = 0;
    }
}

void heap_cache_abandon(struct heap_cache *cache) {
    memset(cache, 0, offsetof(struct heap_cache, slots));
}
