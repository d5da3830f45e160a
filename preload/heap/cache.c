#include "heap/cache.h"

#include "heap/pages.h"

#include <string.h>

enum {
    // The more threads there are, the smaller each one's bins.
    CLASS_BYTES = 512 << 10,
    BIN_BYTES_MIN = 2 << 10,
    BIN_BYTES_MAX = 32 << 10,
    BIN_SLOTS_MAX = 128,
    FIRST_REFILL = 4,
    REFILLS_PER_FLUSH = 512,
};

static _Atomic size_t cache_count;

// CACHE_SLOTS has room for every class: test_heap checks that.
static struct bin *assigned_bin(struct heap_cache *cache, unsigned class_id) {
    struct bin *bin = &cache->bins[class_id];
    if (!bin->limit) {
        size_t caches = cache->slots_assigned ? cache_count : ++cache_count;
        size_t bytes = MIN(MAX(CLASS_BYTES / caches, BIN_BYTES_MIN), BIN_BYTES_MAX);
        size_t capacity = MIN(MAX(bytes / size_classes[class_id].slot_bytes, 1), BIN_SLOTS_MAX);
        struct slot *bottom = cache->slots + cache->slots_assigned;
        cache->slots_assigned += capacity;
        *bin = (struct bin){bottom, bottom, bottom + capacity, FIRST_REFILL};
    }
    return bin;
}

static size_t half_of(const struct bin *bin) {
    return (size_t)(bin->limit - bin->bottom + 1) / 2;
}

// A thread that allocates little takes little: refills start small and double.
bool heap_cache_refill(struct heap_cache *cache, unsigned class_id) {
    // One cached slot keeps a whole span from serving another class.
    if (++cache->refills % REFILLS_PER_FLUSH == 0) heap_cache_flush(cache);
    struct bin *bin = assigned_bin(cache, class_id);
    size_t wanted = MIN(bin->next_refill, half_of(bin));
    bin->next_refill = 2 * wanted;
    central_lock(class_id);
    if (bin->top == bin->bottom) bin->top += central_take(class_id, bin->bottom, wanted);
    bool any = bin->top != bin->bottom;
    central_unlock(class_id);
    return any;
}

// The bin changes only under the lock, since a signal handler that allocates may run on its release.
static void return_oldest(struct bin *bin, unsigned class_id, size_t most) {
    central_lock(class_id);
    size_t count = MIN(most, (size_t)(bin->top - bin->bottom));
    // As in heap_allocate(), slots that were spilled while they were cached are dropped.
    size_t kept = any_sealed ? 0 : count;
    for (size_t i = kept; i < count; i++)
        if (!pages_is_spilled(slot_span(bin->bottom[i]))) bin->bottom[kept++] = bin->bottom[i];
    central_return(class_id, bin->bottom, kept);
    bin->top -= count;
    memmove(bin->bottom, bin->bottom + count, (size_t)(bin->top - bin->bottom) * sizeof *bin->top);
    central_unlock(class_id);
}

void heap_cache_make_room(struct heap_cache *cache, unsigned class_id) {
    struct bin *bin = assigned_bin(cache, class_id);
    if (bin->top == bin->limit) return_oldest(bin, class_id, half_of(bin));
}

size_t heap_cache_bytes(const struct heap_cache *cache) {
    size_t bytes = 0;
    for (unsigned class_id = 0; cache->slots_assigned && class_id < CLASS_COUNT; class_id++) {
        struct bin bin = cache->bins[class_id];
        if (bin.bottom && bin.top > bin.bottom)
            bytes += (size_t)(bin.top - bin.bottom) * size_classes[class_id].slot_bytes;
    }
    return bytes;
}

// The bins are visited only as far as any is assigned, so that the rest of a cache stays untouched.
void heap_cache_flush(struct heap_cache *cache) {
    size_t unseen = cache->slots_assigned;
    for (unsigned class_id = 0; unseen && class_id < CLASS_COUNT; class_id++) {
        struct bin *bin = &cache->bins[class_id];
        if (!bin->limit) continue;
        unseen -= MIN(unseen, (size_t)(bin->limit - bin->bottom));
        if (bin->top != bin->bottom) return_oldest(bin, class_id, SIZE_MAX);
        bin->next_refill = MAX(bin->next_refill / 2, FIRST_REFILL);
    }
}

void heap_cache_abandon(struct heap_cache *cache) {
    if (!cache->slots_assigned) return;
    cache_count--;
    memset(cache, 0, offsetof(struct heap_cache, slots));
}
