// Marks all that can be reached from some ranges of memory. Iterative, and parallel on a large heap.
// For a stopped world or a snapshot, under os/fault.h.
#pragma once

#include "heap/blacklist.h"
#include "mark/block_scan.h"
#include "mark/marks.h"

struct marker;

// `touched` stays open for as long as the marker lives. NULL if memory is short.
struct marker *marker_create(const struct touched_pages *touched);
void marker_destroy(struct marker *marker);

// Only these blocks will be asked about, so marking may end once they are all marked.
void marker_set_goal(struct marker *marker, const uintptr_t *starts, size_t count);

// The words of the ranges that lead past the heap's end are to be added to the list.
void marker_set_blacklist(struct marker *marker, struct blacklist *list);

void marker_add_range(struct marker *marker, struct range range);
void marker_add_word(struct marker *marker, uintptr_t word);
// Adds what the block points to, but not the block.
void marker_add_contents(struct marker *marker, const struct block *block);
// Keeps the block that holds the address, without looking into it. For after marker_finish().
void marker_add_unscanned(struct marker *marker, uintptr_t address);

// Marks from what was added, on up to `cores` threads. More may be added afterwards. False if memory was
// short at any time, so that the marks are incomplete.
bool marker_finish(struct marker *marker, unsigned cores);

const struct marks *marker_marks(const struct marker *marker);
