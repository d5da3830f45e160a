// The free slots of each class that no thread has cached. Each class has a lock.
//
// Free slots are bits in their span's header. Nothing is ever written into a free slot or read from one,
// so a program that uses a block after freeing it cannot derail the allocator.
#pragma once

#include "heap/block.h"
#include "os/memory.h"

struct slot {
    uintptr_t start; // | SLOT_FRESH
    side_word *word;
};

// The side words lie in the first unit of their span.
static inline struct span *slot_span(struct slot slot) {
    return (struct span *)ROUND_DOWN((uintptr_t)slot.word, UNIT_BYTES);
}

// Marks a slot that is known to be zero, in classes for which it is worth knowing.
enum { SLOT_FRESH = 1, SLOT_FRESH_FROM_BYTES = 1 << 10 };

void central_lock(unsigned class_id);
void central_unlock(unsigned class_id);

// With the class's lock held.
// Fills `slots` so that the lowest address comes last. Returns how many: 0 if memory is short.
size_t central_take(unsigned class_id, struct slot *slots, size_t wanted);
void central_return(unsigned class_id, const struct slot *slots, size_t count);

// Takes the lock itself.
void central_return_one(const struct block *block);

// Nothing more is allocated in the range, so that it can be spilled. A span leaves the seal when it is empty.
void central_seal(struct range range);

void central_lock_all(void);
void central_unlock_all(void);
