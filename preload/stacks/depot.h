// Gives each distinct stack an id, and takes back those that are not used.
//
// A stack is known by a 64-bit hash of its locations, so that finding it takes one look-up however deep it
// is.
#pragma once

#include "arch_vector.h"
#include "stacks/frames.h"
#include "stacks/stacks.h"

#include <stdatomic.h>

// The hash is a polynomial, so that the outer locations of a deep stack can be subtracted from it.
static const uint64_t STACK_HASH_FACTOR = 0xd1342543de82ef95U;

// Start from 0, with the outermost location.
ALWAYS_INLINE uint64_t stack_hash_add(uint64_t hash, uint32_t location) {
    return (hash + location) * STACK_HASH_FACTOR;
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

// Open addressing, in groups of slots that fill from their start. A slot has an id and, kept apart, a tag:
// a byte of the hash, or 0 if it is empty. The tags are small enough to stay in the processor's cache, and
// nearly always suffice to show that a stack is new.
enum { DEPOT_GROUP = sizeof(bytes16) };
struct stack_index {
    unsigned shift; // takes a hash to a slot of its first group
    uint32_t mask;  // takes any slot to the start of its group
    uint8_t *tags;
    _Atomic stack_id *ids;
    _Atomic uint64_t *hashes; // by id; 0 if it is free
};
// An empty one while a pruning is under way, so that each look-up takes the lock and is noticed.
extern HIDDEN const struct stack_index *_Atomic depot_index;

ALWAYS_INLINE uint8_t depot_tag(uint64_t hash) {
    uint8_t tag = (uint8_t)(hash >> 32);
    return tag ? tag : 1;
}

ALWAYS_INLINE size_t depot_first_group(const struct stack_index *index, uint64_t hash) {
    return hash >> index->shift & index->mask;
}

// A bit for each slot of the group that has the tag.
ALWAYS_INLINE unsigned depot_match(const struct stack_index *index, size_t group, uint8_t tag) {
    return bytes16_equal(bytes16_load(&index->tags[group]), bytes16_repeat(tag));
}

// 0 if it is not there. Needs no lock, but may then miss a stack that is.
ALWAYS_INLINE stack_id depot_find(const struct stack_index *index, uint64_t hash) {
    for (size_t group = depot_first_group(index, hash);; group = (group + DEPOT_GROUP) & index->mask) {
        for (unsigned slots = depot_match(index, group, depot_tag(hash)); slots; slots &= slots - 1) {
            stack_id id = atomic_load_explicit(&index->ids[group + (unsigned)__builtin_ctz(slots)],
                                               memory_order_acquire);
            if (LIKELY(atomic_load_explicit(&index->hashes[id], memory_order_relaxed) == hash)) return id;
        }
        if (LIKELY(!index->tags[group + DEPOT_GROUP - 1])) return 0;
    }
}

ALWAYS_INLINE void depot_prefetch(const struct stack_index *index, uint64_t hash) {
    __builtin_prefetch(&index->tags[depot_first_group(index, hash)]);
    __builtin_prefetch((void *)&index->ids[depot_first_group(index, hash)]);
}

// Set when the depot has grown enough.
extern HIDDEN _Atomic bool depot_wants_pruning;

// ---- With the lock ----

// 0 if it is not there. An id that is found survives the pruning that is under way.
stack_id depot_claim(uint64_t hash);
// STACK_UNKNOWN if memory or ids have run out.
stack_id depot_add(uint64_t hash, struct stack_record record);

// False if another is under way, or memory is short. In between, stack_keep() needs no lock.
bool depot_begin_pruning(void);
// `effort` counts the places in which ids were looked for.
void depot_end_pruning(size_t effort);
