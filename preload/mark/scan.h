// Finds what may be pointers into the heap in a range of memory.
//
// A pointer is six bytes at any offset: it may be unaligned, and its top two bytes may be a tag. Bytes 4 and
// 5 are nearly the same in every address of the heap, so vector compares find all candidates in one pass.
#pragma once

#include "arch_vector.h"
#include "heap/block.h"
#include "os/memory.h"
#include "procfs/touched_pages.h"

#include <string.h>

enum { POINTER_BYTES = 6, SCAN_STEP = WIDE_PAIR_STEP, SCAN_BATCH_MAX = 384 };

// A candidate is given by its place, which is its own address. Its word may still lie outside the heap.
typedef void scan_found_one(uintptr_t place, void *argument);
typedef void scan_found(const uintptr_t *places, size_t count, void *argument);

ALWAYS_INLINE uintptr_t scan_word_at(uintptr_t place) {
    uint32_t low;
    uint16_t high;
    memcpy(&low, (const void *)place, sizeof low);
    memcpy(&high, (const char *)place + sizeof low, sizeof high);
    return (uintptr_t)high << 32 | low;
}

struct scan_filter {
    bytes16 lowest[2], spread[2];
};

static inline struct scan_filter scan_filter_now(void) {
    return (struct scan_filter){{bytes16_repeat(page_map.lowest[0]), bytes16_repeat(page_map.lowest[1])},
                                {bytes16_repeat(page_map.spread[0]), bytes16_repeat(page_map.spread[1])}};
}

ALWAYS_INLINE uint64_t scan_matches(const struct scan_filter *filter, int which, bytes16 bytes) {
    return bytes16_within(bytes, filter->lowest[which], filter->spread[which]);
}

// For memory that is surely readable. It reads whole granules, and so never crosses into another page.
ALWAYS_INLINE void scan_readable(const struct scan_filter *filter, struct range range, scan_found_one *found,
                                 void *argument) {
    uintptr_t at = ROUND_DOWN(range.start, GRANULE);
    uint64_t wanted = ~0UL << (range.start - at + POINTER_BYTES - 1);
    for (uint64_t carry = 0; at < range.end; at += SCAN_STEP, wanted = ~0UL) {
        size_t length = MIN(range.end - at, SCAN_STEP);
        uint64_t fourth = 0;
        uint64_t fifth = 0;
        for (size_t i = 0; i < length; i += GRANULE) {
            bytes16 bytes = bytes16_load((const void *)(at + i));
            fourth |= scan_matches(filter, 0, bytes) << i;
            fifth |= scan_matches(filter, 1, bytes) << i;
        }
        for (uint64_t last_bytes = fifth & (fourth << 1 | carry) & wanted & ~0UL >> -length % SCAN_STEP;
             last_bytes; last_bytes &= last_bytes - 1)
            found(at + (uintptr_t)__builtin_ctzl(last_bytes) - (POINTER_BYTES - 1), argument);
        carry = fourth >> 63;
    }
}

// For any range, under os/fault.h: pages that fault are skipped. A candidate may be reported twice.
void scan_range(struct range range, scan_found *found, void *argument);

// Steps `run`, which starts as zeros, through the touched pages of a range. `may_be_swapped` is as for
// touched_pages_next(). Where a run was cut short, the next overlaps it, since a pointer may straddle the
// cut.
bool scan_next_touched(const struct touched_pages *touched, struct range within, bool may_be_swapped,
                       struct range *run);
