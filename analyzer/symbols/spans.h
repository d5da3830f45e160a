// Finds the innermost of a set of address ranges, which may nest. Add them all, sort once, then look up.
#pragma once

#include <glib.h>
#include <stdint.h>

struct span {
    uint64_t start;
    uint64_t end;
    uint32_t item;      // the caller's. Of equal ranges, the one with the highest item is the innermost.
    uint32_t enclosing; // private
};

GArray *spans_new(void);
void spans_add(GArray *spans, uint64_t start, uint64_t end, uint32_t item);
void spans_sort(GArray *spans);

// NULL if no range has the address.
const struct span *spans_find(const GArray *spans, uint64_t address);
// The next range outwards that has the address too, or NULL.
const struct span *spans_next(const GArray *spans, const struct span *inner, uint64_t address);
