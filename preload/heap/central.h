// The free slots of each class that no thread has cached. Each class has a lock.
//
// Free slots are bits in their span's header. Nothing is ever written into a free slot or read from one,
// so a program that uses a block after freeing it cannot derail the allocator.
#pragma once

#include "heap/block.h"

struct slot {
    uintptr_t start; // | SLOT_FRESH
    side_word *word;
};

// Marks a slot that is known to be zero, in classes for which it is worth knowing.
enum { SLOT_FRESH = 1, SLOT_FRESH_FROM_BYTES = 1 << 10 };

void central_lock(unsigned class_id);
void central_unlock(unsigned class_id);

// With the class's lock held.
// Fills `slots` so that the lowest address comes last. Returns how many: 0 if memory is short.
size_t central_take(unsigned class_id, struct slot *slots, size_t wanted);
void central_return(unsigned class_id, const struct slot *slots, size_t count);

// In a stopped world, for a span that is being spilled: no more slots are taken from it.
void central_retire(struct span *span, unsigned class_id);

void central_lock_all(void);
void central_unlock_all(void);
