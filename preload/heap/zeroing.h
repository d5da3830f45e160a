// Zeroes recycled memory. Programs often use only the start of a buffer, so the rest is zero already.
#pragma once

#include "os/memory.h"

// Less is best left to memset.
enum { ZEROING_FROM_BYTES = 2 << 10 };

// Returns `start`.
void *zeroing_clear(void *start, size_t size);

// For a large block, whose untouched pages it does not even read.
void zeroing_clear_pages(struct range range);
