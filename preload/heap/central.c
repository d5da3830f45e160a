#include "heap/central.h"

#include "heap/blacklist.h"
#include "heap/density.h"
#include "heap/pages.h"
#include "os/invariant.h"
#include "os/lock.h"

#include <string.h>

// Classes share locks, since fork takes them all.
enum { LOCK_COUNT = 32 };

static struct { _Alignas(64) struct lock lock; } locks[LOCK_COUNT];
static struct span *with_free_slots[CLASS_COUNT];

void central_lock(unsigned class_id) {
    lock_acquire(&locks[class_id % LOCK_COUNT].lock, RANK_CENTRAL);
}

void central_unlock(unsigned class_id) {
    lock_release(&locks[class_id % LOCK_COUNT].lock, RANK_CENTRAL);
}

static void link_span(struct span *span, unsigned class_id) {
    span->previous = NULL;
    span->next = with_free_slots[class_id];
    if (span->next) span->next->previous = span;
    with_free_slots[class_id] = span;
}

static void unlink_span(struct span *span, unsigned class_id) {
    if (span->next) span->next->previous = span->previous;
    *(span->previous ? &span->previous->next : &with_free_slots[class_id]) = span->next;
}

static struct span *add_span(unsigned class_id) {
    const struct size_class *layout = &size_classes[class_id];
    size_t dirty_bytes;
    bool dense = density_expects_filled(class_id);
    struct span *span = pages_take(class_id, layout->units, dense, &dirty_bytes);
    if (!span) return NULL;
    density_note_added(class_id, span, dense);
    size_t count = layout->slot_count;
    memset(span->free_slots, 0xff, count / 64 * sizeof(uint64_t));
    if (count % 64) span->free_slots[count / 64] = (1UL << count % 64) - 1;
    span->free_count = (uint32_t)count;
    blacklist_apply(span, class_id);
    span->first_fresh = dirty_bytes || layout->slot_bytes < SLOT_FRESH_FROM_BYTES ? UINT32_MAX : 0;
    link_span(span, class_id);
    return span;
}

// Fills backwards from `end`.
static void take_from_span(struct span *span, unsigned class_id, struct slot *end, size_t count) {
    const struct size_class layout = size_classes[class_id];
    uintptr_t slots = (uintptr_t)span + layout.slots_offset;
    char *words = (char *)span + layout.words_offset;
    size_t first_fresh = span->first_fresh;
    size_t slot = 0;
    span->free_count -= (uint32_t)count;
    for (size_t group = 0; count; group++) {
        uint64_t free = span->free_slots[group];
        for (; free && count; free &= free - 1, count--) {
            slot = group * 64 + (size_t)__builtin_ctzl(free);
            *--end = (struct slot){slots + slot * layout.slot_bytes + (slot >= first_fresh ? SLOT_FRESH : 0),
                                   (side_word *)(words + (slot << layout.word_shift))};
        }
        span->free_slots[group] = free;
    }
    span->first_fresh = (uint32_t)MAX(first_fresh, slot + 1);
    if (!span->free_count) unlink_span(span, class_id);
}

size_t central_take(unsigned class_id, struct slot *slots, size_t wanted) {
    INVARIANT(lock_is_held(RANK_CENTRAL));
    size_t missing = wanted;
    while (missing) {
        struct span *span = with_free_slots[class_id];
        if (!span && (missing < wanted || !(span = add_span(class_id)))) break;
        size_t count = MIN(missing, span->free_count);
        take_from_span(span, class_id, slots + missing, count);
        missing -= count;
    }
    size_t taken = wanted - missing;
    if (missing) memmove(slots, slots + missing, taken * sizeof *slots);
    atomic_fetch_add_explicit(&heap_bytes_in_use, taken * size_classes[class_id].slot_bytes,
                              memory_order_relaxed);
    return taken;
}

void central_return(unsigned class_id, const struct slot *slots, size_t count) {
    const struct size_class layout = size_classes[class_id];
    INVARIANT(lock_is_held(RANK_CENTRAL));
    size_t in_memory = count;
    for (size_t i = 0; i < count; i++) {
        struct span *span = slot_span(slots[i]);
        size_t slot = ((uintptr_t)slots[i].word % UNIT_BYTES - layout.words_offset) >> layout.word_shift;
        INVARIANT(!(span->free_slots[slot / 64] >> slot % 64 & 1));
        span->free_slots[slot / 64] |= 1UL << slot % 64;
        uint32_t free_count = ++span->free_count;
        if (UNLIKELY(any_sealed)) in_memory -= pages_is_spilled(span);
        if (free_count == 1 && !pages_is_sealed(span)) link_span(span, class_id);
        if (free_count < layout.slot_count) continue;
        if (!pages_is_sealed(span)) unlink_span(span, class_id);
        pages_release(span, class_id);
        density_note_removed(class_id);
    }
    atomic_fetch_sub_explicit(&heap_bytes_in_use, in_memory * layout.slot_bytes, memory_order_relaxed);
}

void central_return_one(const struct block *block) {
    central_lock(block->class_id);
    central_return(block->class_id, &(struct slot){block->start, block->word}, 1);
    central_unlock(block->class_id);
}

void central_seal(struct range range) {
    central_lock_all();
    pages_lock();
    for (uintptr_t unit = range.start; unit < range.end; unit += UNIT_BYTES) {
        struct span *span;
        unsigned class_id = span_find(unit, &span);
        if (class_id != CLASS_NONE && (uintptr_t)span == unit && span->free_count && !pages_is_sealed(span))
            unlink_span(span, class_id);
    }
    pages_seal(range);
    pages_unlock();
    central_unlock_all();
}

void central_lock_all(void) {
    for (unsigned i = 0; i < LOCK_COUNT; i++) central_lock(i);
}

void central_unlock_all(void) {
    for (unsigned i = 0; i < LOCK_COUNT; i++) central_unlock(i);
}
