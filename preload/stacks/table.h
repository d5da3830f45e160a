// Gives each distinct stack an id, and takes back those that are not used.
//
// A stack is known by a 64-bit hash of its sites, so that finding it takes one look-up however deep it is.
#pragma once

#include "stacks/frames.h"
#include "stacks/stacks.h"

#include <stdatomic.h>

// The hash is a polynomial, so that the outer sites of a deep stack can be subtracted from it.
static const uint64_t STACK_HASH_FACTOR = 0xd1342543de82ef95U;

// Start from 0, with the outermost site.
ALWAYS_INLINE uint64_t stack_hash_add(uint64_t hash, uint32_t site) {
    return (hash + site) * STACK_HASH_FACTOR;
}

ALWAYS_INLINE uint64_t stack_hash_finish(uint64_t hash, enum leaks_allocator allocator, bool truncated) {
    return stack_hash_add(hash, 2 * (uint32_t)allocator + truncated + 1);
}

struct stack_record {
    frame_link link;
    uint16_t frame_count;
    uint8_t allocator;
    bool truncated;
};

// Open addressing. A slot has an id, and above it some bits of the hash.
struct stack_index {
    unsigned shift; // takes a hash to its first slot
    uint32_t mask;
    _Atomic uint32_t *slots;
    _Atomic uint64_t *hashes; // by id; 0 if it is free
};
// An empty one while a pruning is under way, so that each look-up takes the lock and is noticed.
extern HIDDEN const struct stack_index *_Atomic table_index;

ALWAYS_INLINE uint32_t table_tag(uint64_t hash) {
    return (uint32_t)hash >> STACK_ID_BITS << STACK_ID_BITS;
}

// 0 if it is not there. Needs no lock, but may then miss a stack that is.
ALWAYS_INLINE stack_id table_find(const struct stack_index *index, uint64_t hash) {
    for (uint64_t at = hash >> index->shift;; at++) {
        uint32_t slot = atomic_load_explicit(&index->slots[at & index->mask], memory_order_acquire);
        stack_id id = slot ^ table_tag(hash);
        if (!slot) return 0;
        if (LIKELY(id >> STACK_ID_BITS == 0 &&
                   atomic_load_explicit(&index->hashes[id], memory_order_relaxed) == hash))
            return id;
    }
}

ALWAYS_INLINE void table_prefetch(uint64_t hash) {
    const struct stack_index *index = atomic_load_explicit(&table_index, memory_order_acquire);
    __builtin_prefetch((void *)&index->slots[hash >> index->shift & index->mask]);
}

// Set when the table has grown enough.
extern HIDDEN _Atomic bool table_wants_pruning;

// ---- With the lock ----

// 0 if it is not there. An id that is found survives the pruning that is under way.
stack_id table_claim(uint64_t hash);
// STACK_UNKNOWN if memory or ids have run out.
stack_id table_add(uint64_t hash, struct stack_record record);

// False if another is under way, or memory is short. In between, stack_keep() needs no lock.
bool table_begin_pruning(void);
// `effort` counts the places in which ids were looked for.
void table_end_pruning(size_t effort);
