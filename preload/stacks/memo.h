// A thread's most frequent stacks, which are recognised without a walk.
//
// Which word a walk reads next follows from the words that it has read. So a stack is a list of words to
// compare, found by its first return address and stack pointer. Where a word differs, the place and the word
// lead to a branch: another list, with the rest of another stack. Only its thread changes the trie.
#pragma once

#include "arch_vector.h"
#include "stacks/walk.h"

enum { MEMO_SLOT_BITS = 11, MEMO_SLOTS = 1 << MEMO_SLOT_BITS, MEMO_WORDS = 1 << 14 };

// A check has the expected word in its top 48 bits. The low 16 have its offset, in words above sp - 8.
// A list ends with a check that must fail: its offset is 0, and its word has this bit and no higher address
// bits. The rest of that word is the stack's id, or 0 if the stack depends on the bp register from here on.
static const uint64_t MEMO_END = 1ULL << 47;

struct memo_key {
    uint64_t word;  // in a first list, the pc and the allocator; in a branch, the word that was found
    uint64_t where; // in a first list, the sp; in a branch, the list and the offset, with the top bit set
};

struct memo_list {
    struct memo_key key;
    stack_id id;       // as in its last check
    uint32_t branches; // in a first list: how many the trie has, or has turned away
    uint64_t checks[];
};

struct memo {
    uint16_t slots[MEMO_SLOTS]; // open addressing; the places of lists in `words`
    uint32_t list_count, word_count;
    uint64_t words[MEMO_WORDS];
};

// The check at which a comparison stopped.
struct memo_stop {
    uint64_t word;
    size_t offset;
};

// A signed return address does not fit. The rest of its signature follows from what does, and from where it
// lies.
ALWAYS_INLINE uint64_t memo_word(uintptr_t word) {
    return ADDRESS_BITS_MAX > 47 ? word << 16 >> 16 : word;
}

ALWAYS_INLINE struct memo_key memo_first_key(enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp) {
    return (struct memo_key){pc << 8 | allocator, sp};
}

ALWAYS_INLINE struct memo_key memo_branch_key(const struct memo_list *list, size_t offset, uintptr_t sp,
                                              uintptr_t bp) {
    return (struct memo_key){offset ? ((const uintptr_t *)sp - 1)[offset] : bp,
                             ~((uintptr_t)list << 16 | offset)};
}

ALWAYS_INLINE size_t memo_first_slot(struct memo_key key) {
    return (key.word + key.where) * 0x9e3779b97f4a7c15U >> (64 - MEMO_SLOT_BITS);
}

// An empty slot has a list of zeros.
ALWAYS_INLINE struct memo_list *memo_list_in(struct memo *memo, size_t slot) {
    return (struct memo_list *)&memo->words[memo->slots[slot]];
}

ALWAYS_INLINE bool memo_has_key(const struct memo_list *list, struct memo_key key) {
    return LIKELY(list->key.word == key.word) && LIKELY(list->key.where == key.where);
}

// NULL if there is none.
ALWAYS_INLINE const struct memo_list *memo_find(struct memo *memo, struct memo_key key) {
    for (size_t slot = memo_first_slot(key);; slot = (slot + 1) % MEMO_SLOTS) {
        const struct memo_list *list = memo_list_in(memo, slot);
        if (LIKELY(memo_has_key(list, key))) return list;
        if (!list->key.where) return NULL;
    }
}

// It reads no word that a walk would not read. Branches that are not taken cost little, and leave the
// processor's history of the program's own branches intact, so the loop is unrolled far.
ALWAYS_INLINE struct memo_stop memo_compare(const struct memo_list *list, uintptr_t sp) {
    enum { UNROLLED = 32 };
    const uintptr_t *stack = (const uintptr_t *)sp - 1;
    for (const uint64_t *checks = list->checks;; checks += UNROLLED) {
#pragma GCC unroll 32
        for (size_t i = 0; i < UNROLLED; i++) {
            struct memo_stop stop = {.word = checks[i]};
            stop.offset = word_take_low16(&stop.word);
            if (__builtin_expect_with_probability(memo_word(stack[stop.offset]) != stop.word, 1, 0.02))
                return stop;
        }
    }
}

// 0 unless the comparison came to the end of a stack.
ALWAYS_INLINE stack_id memo_result(struct memo_stop stop) {
    return stop.offset ? 0 : (stack_id)stop.word;
}

void memo_clear(struct memo *memo);

// ---- With the lock ----

// Adds the present stack, from the words that a walk of it read.
void memo_add(struct memo *memo, stack_id id, enum leaks_allocator allocator, struct stack_origin origin,
              const struct walk *walk);

// Keeps its ids through a pruning. Any thread may call it. Returns how many places it looked in.
size_t memo_keep(struct memo *memo);
