// A set of blocks: a bit for each granule of the heap as it was when the set was made.
#pragma once

#include "heap/block.h"

struct marks {
    uint64_t *bits;
};

// False if memory is short.
bool marks_create(struct marks *marks);
void marks_destroy(struct marks *marks);

ALWAYS_INLINE size_t marks_position(uintptr_t start) {
    return (start - page_map.base) >> GRANULE_SHIFT;
}

ALWAYS_INLINE bool marks_contain(const struct marks *marks, uintptr_t start) {
    size_t position = marks_position(start);
    return __atomic_load_n(&marks->bits[position / 64], __ATOMIC_RELAXED) >> position % 64 & 1;
}

// False if it was there already. `shared` says that other threads add too.
ALWAYS_INLINE bool marks_add(const struct marks *marks, uintptr_t start, bool shared) {
    size_t position = marks_position(start);
    uint64_t *word = &marks->bits[position / 64];
    uint64_t bit = 1UL << position % 64;
    if (shared) return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
    uint64_t old = *word;
    *word = old | bit;
    return !(old & bit);
}
