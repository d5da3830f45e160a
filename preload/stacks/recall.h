// A thread's most frequent stacks, which are recognised without a walk.
//
// Which word a walk reads next follows from the words that it has read. So a stack is a list of words to
// compare, found by its first return address and stack pointer. Where a word differs, the place and the word
// lead to another list, with the rest of another stack: a radix trie. Only its thread changes it.
#pragma once

#include "stacks/walk.h"

enum {
    RECALL_SLOT_BITS = 11,
    RECALL_SLOTS = 1 << RECALL_SLOT_BITS,
    RECALL_WORDS = 1 << 14,
    RECALL_GROUP = 4
};

// A check has the expected word in its top 48 bits. The low 16 say where it is, in words above sp - 8.
// This one always fails, and stands for the bp register.
enum { RECALL_CHECK_BP = 0 };

struct recall_list {
    // The first list has the pc and the allocator. A branch has the word that was found and, in the low 16
    // bits, the place of the check that failed. Places are higher than any allocator.
    uint64_t key;
    uintptr_t sp;
    stack_id id;
    uint16_t count;    // of checks; a multiple of RECALL_GROUP
    uint16_t branches; // in the first list: how many the trie has, or has turned away
    uint64_t checks[];
};

struct recall {
    uint32_t list_count, word_count;
    uint16_t slots[RECALL_SLOTS]; // open addressing; the places of lists in `words`
    uint64_t words[RECALL_WORDS];
};

// The slot that has the list, or the empty one where it belongs.
ALWAYS_INLINE uint16_t *recall_slot(struct recall *recall, uint64_t key, uintptr_t sp) {
    for (size_t at = (key + sp) * 0x9e3779b97f4a7c15U >> (64 - RECALL_SLOT_BITS);;
         at = (at + 1) % RECALL_SLOTS) {
        const struct recall_list *list = (const struct recall_list *)&recall->words[recall->slots[at]];
        if (LIKELY(list->key == key && list->sp == sp) || !recall->slots[at]) return &recall->slots[at];
    }
}

// The first check that fails, or NULL. It reads no word that a walk would not read.
ALWAYS_INLINE const uint64_t *recall_compare(const struct recall_list *list, const uintptr_t *stack) {
    const uint64_t *check = list->checks, *end = check + list->count;
    do {
#pragma GCC unroll 4
        for (size_t i = 0; i < RECALL_GROUP; i++)
            if (UNLIKELY(stack[(uint16_t)check[i]] != check[i] >> 16)) return &check[i];
        check += RECALL_GROUP;
    } while (check != end);
    return NULL;
}

// 0 unless the stack is known.
ALWAYS_INLINE stack_id recall_find(struct recall *recall, enum leaks_allocator allocator, uintptr_t pc,
                                   uintptr_t sp, uintptr_t bp) {
    const uintptr_t *stack = (const uintptr_t *)sp - 1;
    for (uint64_t key = pc << 16 | allocator;;) {
        size_t place = *recall_slot(recall, key, sp);
        if (UNLIKELY(!place)) return 0;
        const struct recall_list *list = (const struct recall_list *)&recall->words[place];
        const uint64_t *failed = recall_compare(list, stack);
        if (LIKELY(!failed)) return list->id;
        uintptr_t found = *failed == RECALL_CHECK_BP ? bp : stack[(uint16_t)*failed];
        if (UNLIKELY(found >> 48)) return 0;
        key = found << 16 | (uint64_t)(failed - recall->words);
    }
}

void recall_clear(struct recall *recall);

// ---- With the lock ----

// Adds the present stack, from the words that a walk of it read.
void recall_add(struct recall *recall, stack_id id, enum leaks_allocator allocator,
                struct stack_origin origin, const struct walk *walk);

// Keeps its ids through a pruning. Any thread may call it. Returns how many places it looked in.
size_t recall_keep(const struct recall *recall);
