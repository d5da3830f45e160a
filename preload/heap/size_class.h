// The sizes of slots, and the layout of the spans that hold them.
//
// A slot is larger than its block, so that a pointer just past a block stays inside its own slot.
#pragma once

#include "prelude/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GRANULE_SHIFT = 4,
    GRANULE = 1 << GRANULE_SHIFT, // the alignment of every block
    UNIT_SHIFT = 16,
    UNIT_BYTES = 1 << UNIT_SHIFT, // a span is a whole number of units
    CLASS_UNITS_MAX = 32,         // in a span of slots
    SPAN_HEADER_BYTES = 64,
    SPAN_TAIL_BYTES = 64, // unused: a scan may read into it, and a small overflow does no harm there

    // Narrow classes go up by a granule, and keep the low bits of the size in the side word. Wide ones go
    // up by an eighth, to a granule past each power of two, and keep the size beside the side word.
    FIRST_WIDE_POWER = 9,
    LAST_WIDE_POWER = 17,
    NARROW_LIMIT = (1 << FIRST_WIDE_POWER) + GRANULE,
    WIDE_LIMIT = (1 << LAST_WIDE_POWER) + GRANULE,

    CLASS_NONE = 0,
    CLASS_FIRST_WIDE = NARROW_LIMIT / GRANULE + 1,
    CLASS_FIRST_ALIGNED = CLASS_FIRST_WIDE + (LAST_WIDE_POWER - FIRST_WIDE_POWER) * 8,
    CLASS_END = CLASS_FIRST_ALIGNED + 22,
    CLASS_LARGE = 127,      // one block in a span of its own
    CLASS_SEGREGATED = 128, // added to a class: for sites that are known to leak
    CLASS_COUNT = 256,
};

struct size_class {
    uint32_t slot_bytes;
    uint32_t reciprocal;   // 2^31 over the slot's granules, rounded up
    uint16_t slot_count;   // 0 for CLASS_NONE and CLASS_LARGE
    uint16_t slots_offset; // in the span
    uint16_t words_offset;
    uint8_t word_shift; // 2 if narrow, 3 if wide
    uint8_t units;
};

extern HIDDEN struct size_class size_classes[CLASS_COUNT];

void size_classes_init(void);

ALWAYS_INLINE unsigned size_class_of(size_t size) {
    if (LIKELY(size < NARROW_LIMIT)) return (unsigned)(size >> GRANULE_SHIFT) + 1;
    if (UNLIKELY(size >= WIDE_LIMIT)) return CLASS_LARGE;
    size -= GRANULE;
    unsigned power = 63 - (unsigned)__builtin_clzl(size);
    return CLASS_FIRST_WIDE + (power - FIRST_WIDE_POWER) * 8 + (unsigned)(size >> (power - 3) & 7);
}

// `alignment` is a power of two, and more than a granule.
unsigned size_class_aligned(size_t size, size_t alignment);

ALWAYS_INLINE bool size_class_is_large(unsigned class_id) {
    return class_id % CLASS_SEGREGATED == CLASS_LARGE;
}

// The slot at this offset from the first. An offset that wrapped below zero gives one past slot_count.
ALWAYS_INLINE size_t size_class_slot_at(const struct size_class *class_id, uint32_t offset) {
    return (uint64_t)(offset >> GRANULE_SHIFT) * class_id->reciprocal >> 31;
}
