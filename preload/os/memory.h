// The library's own memory. Every mapping is recorded, so that a scan never takes it for a root.
// Takes a lock that comes after all others.
#pragma once

#include "arch_syscall.h"
#include "prelude/range.h"

#include <stddef.h>

// Zeroed pages that cost nothing until they are touched, or NULL.
void *memory_map(size_t size);
// The same, but shared with snapshots.
void *memory_map_shared(size_t size);
// The start of a file, shared with whoever else maps it.
void *memory_map_file(long fd, size_t size);
// May move the mapping. On failure it returns NULL, and the old one stays. `start` may be NULL.
void *memory_resize(void *start, size_t size);
void memory_unmap(void *start);

// After mlockall(MCL_FUTURE), each new mapping counts against the program's limit on locked memory. From this
// call on, ours do not.
void memory_avoid_locking(void);

// Asks the kernel whether any address can be read. Takes no lock.
bool memory_is_readable(uintptr_t address);

// Copies the ranges of all mappings if `capacity` allows. Returns their number.
size_t memory_list(struct range *ranges, size_t capacity);

// Held across fork.
void memory_lock(void);
void memory_unlock(void);
