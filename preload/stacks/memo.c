#include "stacks/memo.h"

#include <string.h>

#include "arch_rule.h"

enum {
    HEADER_WORDS = sizeof(struct memo_list) / sizeof(uint64_t),
    // Each branch that is taken is likely to be mispredicted. Where many stacks start alike, the previous
    // stack is faster.
    BRANCHES_MAX = 16,
    // A trie that has had to turn away so many stacks is started again: the program may have moved on.
    REFUSALS_MAX = 48,
};

struct addition {
    const struct walk *walk;
    uintptr_t sp;
    stack_id id;
};

void memo_clear(struct memo *memo) {
    if (memo->list_count) memset(memo->slots, 0, sizeof memo->slots);
    memo->list_count = 0;
    memo->word_count = HEADER_WORDS;
}

static size_t offset_of(struct walk_read read, uintptr_t sp) {
    return read.slot ? (read.slot - sp) / sizeof sp + 1 : 0;
}

static bool is_encodable(const struct walk *walk, struct stack_origin origin) {
    for (size_t i = 0; i < walk->read_count; i++)
        if (return_address_plain(walk->reads[i].value) >> ADDRESS_BITS_MAX ||
            offset_of(walk->reads[i], origin.sp) > UINT16_MAX)
            return false;
    return origin.pc >> ADDRESS_BITS_MAX == 0;
}

// The slot that has the list, or the empty one where it belongs.
static size_t find_slot(struct memo *memo, struct memo_key key) {
    size_t slot = memo_first_slot(key);
    while (memo->slots[slot] && !memo_has_key(memo_list_in(memo, slot), key)) slot = (slot + 1) % MEMO_SLOTS;
    return slot;
}

// Takes the reads from `first` on, as far as the next one of the bp register.
static void add_list(struct memo *memo, size_t slot, struct memo_key key, const struct addition *addition,
                     size_t first) {
    struct memo_list *list = (struct memo_list *)&memo->words[memo->word_count];
    const struct walk_read *read = &addition->walk->reads[first];
    const struct walk_read *end = &addition->walk->reads[addition->walk->read_count];
    uint64_t *check = list->checks;
    for (; read != end && read->slot; read++) *check++ = read->value << 16 | offset_of(*read, addition->sp);
    *list = (struct memo_list){.key = key, .id = read == end ? addition->id : 0};
    *check++ = (MEMO_END | list->id) << 16;
    memo->list_count++;
    memo->slots[slot] = (uint16_t)memo->word_count;
    memo->word_count = (uint32_t)(check - memo->words);
}

void memo_add(struct memo *memo, stack_id id, enum leaks_allocator allocator, struct stack_origin origin,
              const struct walk *walk) {
    if (!walk->repeatable || !is_encodable(walk, origin)) return;
    // Two lists at most: one on either side of the bp register.
    if (memo->word_count + walk->read_count + 2 * (HEADER_WORDS + 1) > MEMO_WORDS ||
        memo->list_count >= MEMO_SLOTS / 3)
        memo_clear(memo);
    struct addition addition = {walk, origin.sp, id};
    struct memo_key key = memo_first_key(allocator, origin.pc, origin.sp);
    size_t slot = find_slot(memo, key);
    if (!memo->slots[slot] || memo_list_in(memo, slot)->branches == BRANCHES_MAX + REFUSALS_MAX)
        add_list(memo, slot, key, &addition, 0);
    struct memo_list *first = memo_list_in(memo, slot);
    for (size_t matched = 0;;) {
        const struct memo_list *list = memo_list_in(memo, slot);
        struct memo_stop stop = memo_compare(list, origin.sp);
        if (memo_result(stop)) return;
        while (matched < walk->read_count && offset_of(walk->reads[matched], origin.sp) != stop.offset)
            matched++;
        if (matched++ == walk->read_count) return;
        key = memo_branch_key(list, stop.offset, origin.sp, origin.bp);
        slot = find_slot(memo, key);
        if (memo->slots[slot]) continue;
        if (first->branches++ >= BRANCHES_MAX) return;
        add_list(memo, slot, key, &addition, matched);
    }
}

size_t memo_keep(struct memo *memo) {
    if (!memo->list_count) return 0;
    for (size_t slot = 0; slot < MEMO_SLOTS; slot++) stack_keep(memo_list_in(memo, slot)->id);
    return MEMO_SLOTS;
}
