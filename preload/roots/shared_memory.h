// Reads shared mappings while the world is stopped, since a snapshot would see them go on changing.
#pragma once

#include "procfs/mappings.h"

// Calls visit() with each part that may hold a pointer and can be read without harm. Reading a page that is
// not in memory would allocate it, or wait for a disk. False if such a page may hold a pointer.
bool shared_memory_each_range(struct mappings *mappings, const struct mapping *mapping,
                              void (*visit)(struct range range, void *argument), void *argument);
