#include "heap/heap.h"

#include "heap/large.h"
#include "heap/pages.h"
#include "heap/quarantine.h"

uint32_t heap_fork_level;

void *heap_allocate(struct heap_cache *cache, const struct heap_request *request) {
    unsigned class_id = heap_class_for(request);
    if (size_class_is_large(class_id)) {
        struct block block;
        if (!large_allocate(request->size, request->size, request->alignment, class_id, &block)) return NULL;
        heap_publish(block.word, false, request->size, request->site);
        return (void *)block.start;
    }
    struct slot slot;
    // A cached slot whose span was sealed is dropped: even returning it would change a page that is spilled.
    do {
        while (!heap_cache_pop(cache, class_id, &slot))
            if (!heap_cache_refill(cache, class_id)) return NULL;
    } while (UNLIKELY(any_sealed) && pages_is_sealed(slot_span(slot)));
    return heap_fill_slot(slot, class_id, request->size, request->site);
}

static bool resize_in_place(const struct block *block, size_t old_size, const struct heap_request *request) {
    if (pages_is_sealed(block->span)) return false;
    if (!size_class_is_large(block->class_id))
        return heap_resize_slot(block, old_size, request->size, request->site);
    if (request->size < WIDE_LIMIT / 2 || !large_resize(block, request->size)) return false;
    heap_publish(block->word, false, request->size, request->site);
    return true;
}

void *heap_resize(struct heap_cache *cache, const struct block *block, const struct heap_request *request) {
    size_t old_size = block_size(block, block_word(block));
    size_t size = request->size;
    if (resize_in_place(block, old_size, request)) return (void *)block->start;
    unsigned class_id = heap_class_for(request);
    if (!size_class_is_large(class_id)) {
        void *moved = heap_allocate(cache, request);
        return moved ? memcpy(moved, (void *)block->start, MIN(old_size, size)) : NULL;
    }
    // Room to grow keeps two blocks that grow by turns from moving at every step.
    struct block moved;
    size_t room = MAX(size, size + size / 2);
    if (!large_allocate(size, room, GRANULE, class_id, &moved) &&
        !large_allocate(size, size, GRANULE, class_id, &moved))
        return NULL;
    heap_publish(moved.word, false, size, request->site);
    large_transfer(block, &moved, MIN(old_size, size));
    return (void *)moved.start;
}

void heap_release(struct heap_cache *cache, const struct block *block) {
    if (size_class_is_large(block->class_id)) {
        pages_release(block->span, block->class_id);
    } else if (!cache || pages_is_sealed(block->span)) {
        central_return_one(block);
    } else if (!quarantine_hold(block)) {
        while (!heap_cache_push(cache, block)) heap_cache_make_room(cache, block->class_id);
    }
}

size_t heap_each_block(void (*visit)(const struct block *block, uint32_t word, void *argument),
                       void *argument) {
    size_t count = 0;
    struct span_walk walk = {.filter = SPANS_NOT_WRITTEN_OFF};
    for (bool more = true; more;) {
        pages_lock();
        more = pages_next_span(&walk);
        for (size_t slot = 0; more && slot < span_slot_count(walk.class_id); slot++) {
            struct block block = span_block(walk.span, walk.class_id, slot);
            uint32_t word = block_word(&block);
            if (word) visit(&block, word, argument);
            count += word != 0;
        }
        pages_unlock();
    }
    return count;
}

static void make_first_level(const struct block *block, uint32_t word, void *argument) {
    (void)argument;
    if (word & WORD_FORK_LEVEL) block_change_flags(block, 0, WORD_FORK_LEVEL);
}

void heap_begin_fork_level(void) {
    if (heap_fork_level == WORD_FORK_LEVEL) {
        heap_each_block(make_first_level, NULL);
        heap_fork_level = 0;
    }
    heap_fork_level += WORD_FORK_LEVEL_ONE;
}

void heap_lock(void) {
    quarantine_lock();
    central_lock_all();
    pages_lock();
}

void heap_unlock(void) {
    pages_unlock();
    central_unlock_all();
    quarantine_unlock();
}
