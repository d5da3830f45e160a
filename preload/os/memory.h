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

// Zeroed pages that cost nothing until they are touched, or NULL.
void *memory_map(size_t size);
// The same, but shared with snapshots.
void *memory_map_shared(size_t size);
// May move the mapping. On failure it returns NULL, and the old one stays. `start` may be NULL.
void *memory_resize(void *start, size_t size);
void memory_unmap(void *start);

// Copies the ranges of all mappings if `capacity` allows. Returns their number.
size_t memory_list(struct range *ranges, size_t capacity);

// Held across fork and while threads are being stopped.
void memory_lock(void);
void memory_unlock(void);
