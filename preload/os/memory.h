// The library's own memory. Every mapping is recorded, so that a scan never takes it for a root.
// Takes a lock that comes after all others.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

struct range {
    uintptr_t start, end;
};

static inline bool range_contains(struct range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

static inline bool range_is_empty(struct range range) {
    return range.start >= range.end;
}

// The part of `range` that lies in `bounds`.
static inline struct range range_clip(struct range range, struct range bounds) {
    return (struct range){range.start > bounds.start ? range.start : bounds.start,
                          range.end < bounds.end ? range.end : bounds.end};
}

static inline bool ranges_overlap(struct range a, struct range b) {
    return !range_is_empty(range_clip(a, b));
}

// Zeroed pages that cost nothing until they are touched, or NULL.
void *memory_map(size_t size);
// The same, but shared with snapshots.
void *memory_map_shared(size_t size);
// May move the mapping. On failure it returns NULL, and the old one stays. `start` may be NULL.
void *memory_resize(void *start, size_t size);
void memory_unmap(void *start);

// Copies the ranges of all mappings if `capacity` allows. Returns their number.
size_t memory_list(struct range *ranges, size_t capacity);

// Held across fork.
void memory_lock(void);
void memory_unlock(void);
