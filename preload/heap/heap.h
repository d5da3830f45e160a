// Allocates, resizes and frees blocks. Every block comes zeroed, so that no stale pointer hides a leak.
#pragma once

#include "heap/cache.h"
#include "heap/zeroing.h"

#include <string.h>

// The WORD_FORK_LEVEL of the blocks that this process allocates.
extern HIDDEN uint32_t heap_fork_level;

// From here on the block is allocated, with this size and site.
ALWAYS_INLINE void heap_publish(side_word *word, bool wide, size_t size, stack_id site) {
    if (wide) atomic_store_explicit(word + 1, (uint32_t)size, memory_order_relaxed);
    atomic_store_explicit(word, site << WORD_SITE_SHIFT | heap_fork_level | (uint32_t)(size & WORD_SIZE_BITS),
                          memory_order_release);
}

// Makes a slot of a small class into a block.
ALWAYS_INLINE void *heap_fill_slot(struct slot slot, unsigned class_id, size_t size, stack_id site) {
    char *start = (char *)slot.start;
    size_t last = size & ~(size_t)WORD_SIZE_BITS;
    if (LIKELY(class_id <= 4)) {
        // Stores that overlap as the size needs are cheaper than a branch that depends on it.
        memset(start, 0, GRANULE);
        memset(start + (last >> 1 & GRANULE), 0, GRANULE);
        memset(start + (last & (size_t)2 * GRANULE), 0, GRANULE);
        memset(start + last, 0, GRANULE);
        heap_publish(slot.word, false, size, site);
        return start;
    }
    if (class_id <= 8) {
        memset(start, 0, (size_t)4 * GRANULE);
        memset(start + last - (size_t)3 * GRANULE, 0, (size_t)4 * GRANULE);
    } else if (LIKELY(!(slot.start & SLOT_FRESH))) {
        size_t hidden_size = size; // or the compiler, knowing a bound, would choose a slow string instruction
        OPAQUE(hidden_size);
        start = size < ZEROING_FROM_BYTES ? memset(start, 0, hidden_size) : zeroing_clear(start, size);
    } else {
        start -= SLOT_FRESH;
    }
    heap_publish(slot.word, size_classes[class_id].word_shift != 2, size, site);
    return start;
}

// Resizes a small block where it is. False if its slot is too small, or far too large.
ALWAYS_INLINE bool heap_resize_slot(const struct block *block, size_t old_size, size_t size, stack_id site) {
    const struct size_class *layout = &size_classes[block->class_id];
    bool wide = layout->word_shift != 2;
    if (size >= layout->slot_bytes || size < (wide ? layout->slot_bytes / 2 : layout->slot_bytes - GRANULE))
        return false;
    if (size > old_size) memset((char *)block->start + old_size, 0, size - old_size);
    heap_publish(block->word, wide, size, site);
    return true;
}

struct heap_request {
    size_t size;
    size_t alignment; // a power of two, at least GRANULE
    stack_id site;
    bool segregated; // on pages that only leaking sites use
};

static inline unsigned heap_class_for(const struct heap_request *request) {
    unsigned class_id = request->alignment <= GRANULE ? size_class_of(request->size)
                                                      : size_class_aligned(request->size, request->alignment);
    return class_id + (request->segregated ? CLASS_SEGREGATED : 0);
}

// NULL if memory is short.
void *heap_allocate(struct heap_cache *cache, const struct heap_request *request);

// Returns where the block is now, or NULL if it is unchanged. If it moved, the old one is still allocated.
void *heap_resize(struct heap_cache *cache, const struct block *block, const struct heap_request *request);

// For a block whose side word the caller has cleared. `cache` may be NULL.
void heap_release(struct heap_cache *cache, const struct block *block);

// Calls visit() with each allocated block in memory, while other threads go on. Returns how many.
size_t heap_each_block(void (*visit)(const struct block *block, uint32_t word, void *argument),
                       void *argument);

// In a forked child: all blocks so far are the parent's.
void heap_begin_fork_level(void);

// Held across fork.
void heap_lock(void);
void heap_unlock(void);
