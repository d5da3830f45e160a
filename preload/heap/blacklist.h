// A constant in the roots may happen to spell an address that the heap has yet to grow to. The block there
// would never be reclaimed, nor any that it leads to. So a cycle notes such addresses, and their slots stay
// empty.
#pragma once

#include "heap/block.h"

enum { BLACKLIST_ENTRIES = 64 };

// It is lossy: an address may displace another, which costs only the memory that was to be saved.
struct blacklist {
    _Atomic uintptr_t addresses[BLACKLIST_ENTRIES];
};

void blacklist_add(struct blacklist *list, uintptr_t address);

// For the spans that are made from now on.
void blacklist_adopt(const struct blacklist *list);
// Takes the listed slots of a new span off its free ones.
void blacklist_apply(struct span *span, unsigned class_id);
