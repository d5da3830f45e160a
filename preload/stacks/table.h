// Gives each distinct stack an id, and takes back those that are not used.
//
// A stack is known by a 64-bit hash of its sites, so that finding it takes one look-up however deep it is.
#pragma once

#include "stacks/frames.h"
#include "stacks/stacks.h"

#include <emmintrin.h>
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

// Open addressing, in groups of slots that fill from their start. A slot has an id and, kept apart, a tag:
// a byte of the hash, or 0 if it is empty. The tags are small enough to stay in the processor's cache, and
// nearly always suffice to show that a stack is new.
enum { TABLE_GROUP = sizeof(__m128i) };
struct stack_index {
    unsigned shift; // takes a hash to a slot of its first group
    uint32_t mask;  // takes any slot to the start of its group
    uint8_t *tags;
    _Atomic stack_id *ids;
    _Atomic uint64_t *hashes; // by id; 0 if it is free
};
// An empty one while a pruning is under way, so that each look-up takes the lock and is noticed.
extern HIDDEN const struct stack_index *_Atomic table_index;

ALWAYS_INLINE uint8_t table_tag(uint64_t hash) {
    uint8_t tag = (uint8_t)(hash >> 32);
    return tag ? tag : 1;
}

ALWAYS_INLINE size_t table_first_group(const struct stack_index *index, uint64_t hash) {
    return hash >> index->shift & index->mask;
}

// A bit for each slot of the group that has the tag.
ALWAYS_INLINE unsigned table_match(const struct stack_index *index, size_t group, uint8_t tag) {
    __m128i tags = _mm_load_si128((const __m128i *)&index->tags[group]);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(tags, _mm_set1_epi8((char)tag)));
}

// 0 if it is not there. Needs no lock, but may then miss a stack that is.
ALWAYS_INLINE stack_id table_find(const struct stack_index *index, uint64_t hash) {
    for (size_t group = table_first_group(index, hash);; group = (group + TABLE_GROUP) & index->mask) {
        for (unsigned slots = table_match(index, group, table_tag(hash)); slots; slots &= slots - 1) {
            stack_id id = atomic_load_explicit(&index->ids[group + (unsigned)__builtin_ctz(slots)],
                                               memory_order_acquire);
            if (LIKELY(atomic_load_explicit(&index->hashes[id], memory_order_relaxed) == hash)) return id;
        }
        if (LIKELY(!index->tags[group + TABLE_GROUP - 1])) return 0;
    }
}

ALWAYS_INLINE void table_prefetch(const struct stack_index *index, uint64_t hash) {
    __builtin_prefetch(&index->tags[table_first_group(index, hash)]);
    __builtin_prefetch((void *)&index->ids[table_first_group(index, hash)]);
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
