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
    return marks->bits[position / 64] >> position % 64 & 1;
}

// False if it was there already. Other threads may read meanwhile, but not add.
ALWAYS_INLINE bool marks_add(const struct marks *marks, uintptr_t start) {
    size_t position = marks_position(start);
    uint64_t old = marks->bits[position / 64];
    __atomic_store_n(&marks->bits[position / 64], old | 1UL << position % 64, __ATOMIC_RELAXED);
    return !(old >> position % 64 & 1);
}
