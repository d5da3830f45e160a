// Memory for this layer's tables. In most processes they stay tiny, and a mapping and a page fault for each
// would be much of the time that the library adds. So small ones share pages. All calls need the lock.
#pragma once

#include "base/vector.h"

// Zeroed, aligned to a cache line and never freed. NULL if memory is short.
void *store_take(size_t size);

// For a taken table that is about to be filled at random. Probing a page and then writing it would fault
// twice.
void store_populate(void *start, size_t size);

// Gives back the pages of a taken table that readers without the lock may still be in. They may see zeros.
void store_retire(void *start, size_t size);

// Like VECTOR_RESERVE, for a vector that is never freed.
#define STORE_RESERVE(vector, total)                                                                         \
    ((total) <= (vector)->capacity ||                                                                        \
     store_grow(&(vector)->items, &(vector)->capacity, total, sizeof *(vector)->items))

bool store_grow(void *items, size_t *capacity, size_t total, size_t item_size);
