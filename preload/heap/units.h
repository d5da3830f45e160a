// The heap's address space: where it lies, how it grows, and a set of flags for each unit.
// For heap/pages.c, under its lock.
#pragma once

#include "heap/block.h"

enum unit_flag {
    // Free, in one of the pools. Each pool keeps the units that it once took.
    UNIT_FREE_DENSE,      // spans that will be filled; on huge pages once there are many
    UNIT_FREE_SPARSE,     // spans of which a program may touch little
    UNIT_FREE_SEGREGATED, // sites that are known to leak
    UNIT_POOLS,

    UNIT_DIRTY = UNIT_POOLS, // free, and may hold old data
    UNIT_DENSE,              // of that pool, free or not
    UNIT_UNMAPPED,           // free, or somebody else's
    UNIT_ALTERED,            // not plain anonymous memory
    UNIT_CUSTOMIZED,         // by the program, in a way that spilling would undo
    UNIT_FILE_BACKED,
    UNIT_SEALED, // nothing more is allocated here
    UNIT_SPILLED,
    UNIT_WRITTEN_OFF,
    UNIT_FLAGS,
};

static inline size_t units_count(void) {
    return page_map.bytes >> UNIT_SHIFT;
}

static inline uintptr_t unit_address(size_t unit) {
    return page_map.base + (unit << UNIT_SHIFT);
}

static inline size_t unit_at(uintptr_t address) {
    return (address - page_map.base) >> UNIT_SHIFT;
}

// Maps `count` more units at the end, with no flag set. Where something else is in the way, the units
// before the new ones are marked unmapped.
bool units_grow(size_t count);

// Maps fresh zeros. Unless `replace`, it fails where anything is mapped. Returns 0 or -errno.
long units_map(size_t first, size_t count, bool replace);

// Returns how many flags changed.
size_t units_set(enum unit_flag flag, size_t first, size_t count, bool value);
bool units_has(enum unit_flag flag, size_t unit);
// The first unit in [from, end) whose flag has the value, or `end`.
size_t units_find(enum unit_flag flag, size_t from, size_t end, bool value);
// One past the last such unit, or `from`.
size_t units_find_last(enum unit_flag flag, size_t from, size_t end, bool value);
