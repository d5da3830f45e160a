// Everything outside the heap that can keep a block, and marking from it.
//
// Roots are all memory that the program could have written, less the heap, the library's own state and the
// dead parts of stacks; and the words that only registers or the kernel hold.
#pragma once

#include "mark/marker.h"
#include "roots/thread_roots.h"

// All zeros to begin with.
struct roots {
    struct mappings mappings;
    struct root_words words;
    struct thread_roots threads;
    uint32_t gaps; // enum leaks_gap

    bool copies_uninherited; // asked of roots_capture(), since a snapshot would lack that memory
    bool must_stay_in_place; // no snapshot would be a true copy
    bool has_watched_memory; // userfaultfd may have a page wait for a thread that we have stopped

    VECTOR(uintptr_t) goal;      // for marker_set_goal(), unless it is empty
    struct blacklist *blacklist; // for marker_set_blacklist(), or NULL

    bool marking_began;
    struct touched_pages touched;
    struct marker *marker;
    size_t bytes_scanned;
};

// In a stopped world: takes what a snapshot would not have. Returns 0 or -errno.
long roots_capture(struct roots *roots, const struct world *world);

// In the same stop, or in a snapshot of it, under os/fault.h. False if the marks are incomplete.
bool roots_mark(struct roots *roots, unsigned cores);

// True of the mappings that roots_mark() reads, and of the heap's.
bool roots_may_scan(const struct mapping *mapping);
// True of a mapping whose words were taken in the stop, since a snapshot would lack it.
bool roots_has_copied_out(const struct roots *roots, const struct mapping *mapping);

// Calls visit() with each part of the private mappings that is a root. After roots_mark().
void roots_each_range(struct roots *roots, void (*visit)(struct range range, void *argument), void *argument);

// Before the world resumes.
void roots_free(struct roots *roots);
