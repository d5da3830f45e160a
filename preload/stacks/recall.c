#include "stacks/recall.h"

#include <string.h>

enum {
    HEADER_WORDS = sizeof(struct recall_list) / sizeof(uint64_t),
    // Each branch that is taken is likely to be mispredicted. Where many stacks start alike, the trail is
    // faster.
    BRANCHES_MAX = 16,
    // A trie that has had to turn away so many stacks is started again: the program may have moved on.
    REFUSALS_MAX = 48,
};

struct addition {
    const struct walk *walk;
    uintptr_t sp;
    stack_id id;
};

void recall_clear(struct recall *recall) {
    if (recall->list_count) memset(recall->slots, 0, sizeof recall->slots);
    recall->list_count = 0;
    recall->word_count = HEADER_WORDS;
}

static size_t offset_of(struct walk_read read, uintptr_t sp) {
    return read.slot ? (read.slot - sp) / sizeof sp + 1 : 0;
}

static bool is_encodable(const struct walk *walk, struct stack_origin origin) {
    for (size_t i = 0; i < walk->read_count; i++)
        if (walk->reads[i].value >= RECALL_END || offset_of(walk->reads[i], origin.sp) > UINT16_MAX)
            return false;
    return origin.pc < RECALL_END;
}

// The slot that has the list, or the empty one where it belongs.
static size_t find_slot(struct recall *recall, struct recall_key key) {
    size_t slot = recall_first_slot(key);
    while (recall->slots[slot] && !recall_has_key(recall_list_in(recall, slot), key))
        slot = (slot + 1) % RECALL_SLOTS;
    return slot;
}

// Takes the reads from `first` on, as far as the next one of the bp register.
static void add_list(struct recall *recall, size_t slot, struct recall_key key,
                     const struct addition *addition, size_t first) {
    struct recall_list *list = (struct recall_list *)&recall->words[recall->word_count];
    const struct walk_read *read = &addition->walk->reads[first];
    const struct walk_read *end = &addition->walk->reads[addition->walk->read_count];
    uint64_t *check = list->checks;
    for (; read != end && read->slot; read++) *check++ = read->value << 16 | offset_of(*read, addition->sp);
    *list = (struct recall_list){.key = key, .id = read == end ? addition->id : 0};
    *check++ = (RECALL_END | list->id) << 16;
    recall->list_count++;
    recall->slots[slot] = (uint16_t)recall->word_count;
    recall->word_count = (uint32_t)(check - recall->words);
}

void recall_add(struct recall *recall, stack_id id, enum leaks_allocator allocator,
                struct stack_origin origin, const struct walk *walk) {
    if (!walk->repeatable || !is_encodable(walk, origin)) return;
    // Two lists at most: one on either side of the bp register.
    if (recall->word_count + walk->read_count + 2 * (HEADER_WORDS + 1) > RECALL_WORDS ||
        recall->list_count >= RECALL_SLOTS / 3)
        recall_clear(recall);
    struct addition addition = {walk, origin.sp, id};
    struct recall_key key = recall_first_key(allocator, origin.pc, origin.sp);
    size_t slot = find_slot(recall, key);
    if (!recall->slots[slot] || recall_list_in(recall, slot)->branches == BRANCHES_MAX + REFUSALS_MAX)
        add_list(recall, slot, key, &addition, 0);
    struct recall_list *first = recall_list_in(recall, slot);
    for (size_t matched = 0;;) {
        const struct recall_list *list = recall_list_in(recall, slot);
        struct recall_stop stop = recall_compare(list, origin.sp);
        if (recall_result(stop)) return;
        while (matched < walk->read_count && offset_of(walk->reads[matched], origin.sp) != stop.offset)
            matched++;
        if (matched++ == walk->read_count) return;
        key = recall_branch_key(list, stop.offset, origin.sp, origin.bp);
        slot = find_slot(recall, key);
        if (recall->slots[slot]) continue;
        if (first->branches++ >= BRANCHES_MAX) return;
        add_list(recall, slot, key, &addition, matched);
    }
}

size_t recall_keep(struct recall *recall) {
    if (!recall->list_count) return 0;
    for (size_t slot = 0; slot < RECALL_SLOTS; slot++) stack_keep(recall_list_in(recall, slot)->id);
    return RECALL_SLOTS;
}
