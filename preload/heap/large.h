// Blocks that have a span to themselves.
#pragma once

#include "heap/block.h"

// Finds a zeroed block whose side word is still 0, with address space to grow to `room`.
bool large_allocate(size_t size, size_t room, size_t alignment, unsigned class_id, struct block *block);

// False if the block would have to move.
bool large_resize(const struct block *block, size_t size);
// Transfers `size` bytes from a block that is about to be freed.
void large_transfer(const struct block *from, const struct block *to, size_t size);
