// A range of addresses, from `start` up to but not including `end`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct range {
    uintptr_t start, end;
};

static inline bool range_contains(struct range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

static inline bool range_is_empty(struct range range) {
    return range.start >= range.end;
}

static inline uintptr_t range_length(struct range range) {
    return range.end - range.start;
}

// The part of `range` that lies in `bounds`.
static inline struct range range_clip(struct range range, struct range bounds) {
    return (struct range){range.start > bounds.start ? range.start : bounds.start,
                          range.end < bounds.end ? range.end : bounds.end};
}

static inline bool ranges_overlap(struct range a, struct range b) {
    return !range_is_empty(range_clip(a, b));
}
