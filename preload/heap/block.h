// Spans, blocks and side words, and the look-up from any address to its block in constant time.
// Lock-free, so it may be called on the fast path, in a signal handler and in a snapshot.
#pragma once

#include "heap/size_class.h"
#include "prelude/range.h"
#include "stacks/stacks.h"

#include <stdatomic.h>

// The only record that a block is allocated: 0 if it is not. Allocation writes it last and free clears it
// first, so a thread may be stopped anywhere. Other threads change it only by compare-and-swap.
typedef _Atomic uint32_t side_word;
enum {
    WORD_SIZE_BITS = GRANULE - 1, // the low bits of the size, in a narrow class
    WORD_SUSPECT = 1 << 4,        // the last cycle found it unreachable
    WORD_NOTED = 1 << 5,          // heap/notes.h has more
    WORD_OUT_OF_SCOPE = 1 << 6,   // older than the innermost scope of the API
    WORD_FORK_LEVEL_ONE = 1 << 7, // which process allocated it, counting forks
    WORD_FORK_LEVEL = 3 << 7,
    WORD_SITE_SHIFT = 32 - STACK_ID_BITS,
};

static inline stack_id word_site(uint32_t word) {
    return word >> WORD_SITE_SHIFT;
}

// All that is known of a span lies at its start, and so leaves memory with it when it is spilled.
struct span {
    struct span *next, *previous; // among its class's spans with free slots; under the class's lock
    uint32_t free_count;          // likewise; slots in threads' caches are not free
    uint32_t first_fresh;         // slots from here on were never used, and are zero
    uint32_t units;
    side_word large_word;
    size_t large_offset, large_size;
    size_t large_dirty_end; // from this offset on, what lies past the block is zero

    _Alignas(SPAN_HEADER_BYTES) uint64_t free_slots[];
};

// The heap is one range of addresses that grows upwards. Each unit has an entry: the class of its span in
// the low byte, and above it how many units of the span come before.
struct page_map {
    uintptr_t base;
    _Atomic size_t bytes;
    uint32_t *_Atomic entries;
    // Bytes 4 and 5 of every address in the heap lie in [lowest, lowest + spread].
    uint8_t lowest[2], spread[2];
};
extern HIDDEN struct page_map page_map;
enum { ENTRY_CLASS_BITS = 8 };

struct block {
    uintptr_t start;
    side_word *word;
    struct span *span;
    unsigned class_id;
};

ALWAYS_INLINE bool heap_contains(uintptr_t address) {
    return address - page_map.base < atomic_load_explicit(&page_map.bytes, memory_order_acquire);
}

// Programs keep tags in the top two bytes of a pointer.
static inline uintptr_t address_without_tag(uintptr_t word) {
    return word << 16 >> 16;
}

static inline struct range heap_range(void) {
    return (struct range){page_map.base, page_map.base + page_map.bytes};
}

// For an address in the heap. Returns the class, which may be CLASS_NONE.
ALWAYS_INLINE unsigned span_find(uintptr_t address, struct span **span) {
    const uint32_t *entries = atomic_load_explicit(&page_map.entries, memory_order_relaxed);
    uint32_t entry = entries[(address - page_map.base) >> UNIT_SHIFT];
    *span = (struct span *)(((address >> UNIT_SHIFT) - (entry >> ENTRY_CLASS_BITS)) << UNIT_SHIFT);
    return entry % CLASS_COUNT;
}

ALWAYS_INLINE struct block span_small_block(struct span *span, unsigned class_id, size_t slot) {
    const struct size_class *layout = &size_classes[class_id];
    return (struct block){(uintptr_t)span + layout->slots_offset + slot * layout->slot_bytes,
                          (side_word *)((char *)span + layout->words_offset + (slot << layout->word_shift)),
                          span, class_id};
}

ALWAYS_INLINE struct block span_block(struct span *span, unsigned class_id, size_t slot) {
    if (!size_class_is_large(class_id)) return span_small_block(span, class_id, slot);
    return (struct block){(uintptr_t)span + span->large_offset, &span->large_word, span, class_id};
}

ALWAYS_INLINE size_t span_slot_count(unsigned class_id) {
    return size_class_is_large(class_id) ? 1 : size_classes[class_id].slot_count;
}

// Finds the slot that holds the address, which may be any word. The slot may be free. This reads nothing
// of the span itself.
ALWAYS_INLINE bool block_find_small(uintptr_t address, struct block *found) {
    if (UNLIKELY(!heap_contains(address))) return false;
    struct span *span;
    unsigned class_id = span_find(address, &span);
    const struct size_class *layout = &size_classes[class_id];
    size_t slot = size_class_slot_at(layout, (uint32_t)(address - (uintptr_t)span) - layout->slots_offset);
    if (UNLIKELY(slot >= layout->slot_count)) return false;
    *found = span_small_block(span, class_id, slot);
    return true;
}

// The same, for large blocks too.
ALWAYS_INLINE bool block_find(uintptr_t address, struct block *found) {
    if (LIKELY(block_find_small(address, found))) return true;
    if (!heap_contains(address)) return false;
    struct span *span;
    unsigned class_id = span_find(address, &span);
    if (!size_class_is_large(class_id)) return false;
    *found = span_block(span, class_id, 0);
    return address - found->start <= span->large_size;
}

ALWAYS_INLINE uint32_t block_word(const struct block *block) {
    return atomic_load_explicit(block->word, memory_order_relaxed);
}

ALWAYS_INLINE size_t slot_block_size(const struct size_class *layout, const side_word *side, uint32_t word) {
    if (LIKELY(layout->word_shift == 2)) return layout->slot_bytes - GRANULE + (word & WORD_SIZE_BITS);
    return atomic_load_explicit(side + 1, memory_order_relaxed);
}

// As the program asked for it.
ALWAYS_INLINE size_t block_size(const struct block *block, uint32_t word) {
    if (UNLIKELY(size_class_is_large(block->class_id))) return block->span->large_size;
    return slot_block_size(&size_classes[block->class_id], block->word, word);
}

// True if a word in the block's slot points into the block or just past it. One further on is more likely an
// offset from the next block, as perl makes them.
ALWAYS_INLINE bool block_is_kept_by(const struct block *block, uintptr_t word) {
    size_t offset = word - block->start;
    return LIKELY(2 * offset <= size_classes[block->class_id].slot_bytes) ||
           offset <= block_size(block, block_word(block));
}

// Sets and clears flags, unless the block is free or becomes so. Returns the word as it was.
static inline uint32_t block_change_flags(const struct block *block, uint32_t set, uint32_t clear) {
    uint32_t word = block_word(block);
    while (word && !atomic_compare_exchange_weak(block->word, &word, (word & ~clear) | set)) continue;
    return word;
}
