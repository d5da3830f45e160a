#include "stacks/recall.h"

#include <string.h>

enum {
    HEADER_WORDS = sizeof(struct recall_list) / sizeof(uint64_t),
    FIRST_PLACE = 32, // the words before it stay zero, and are the list of an empty slot
    // Each branch that is taken is likely to be mispredicted. Where many stacks start alike, the trail is
    // faster.
    BRANCHES_MAX = 16,
    // A trie that has had to turn away so many stacks is started again: the program may have moved on.
    REFUSALS_MAX = 48,
};
_Static_assert((int)FIRST_PLACE >= LEAKS_ALLOCATOR_COUNT && RECALL_WORDS <= 1 << 16, "keys must be distinct");

void recall_clear(struct recall *recall) {
    if (recall->list_count) memset(recall->slots, 0, sizeof recall->slots);
    recall->list_count = 0;
    recall->word_count = FIRST_PLACE;
}

static struct recall_list *list_at(struct recall *recall, size_t place) {
    return (struct recall_list *)&recall->words[place];
}

static bool is_encodable(const struct walk *walk, struct stack_origin origin) {
    for (size_t i = 0; i < walk->read_count; i++) {
        struct walk_read read = walk->reads[i];
        if (read.value >> 48 || (read.slot && (read.slot - origin.sp) / sizeof read.slot >= UINT16_MAX))
            return false;
    }
    return true;
}

static uint64_t encode(struct walk_read read, uintptr_t sp) {
    return read.slot ? read.value << 16 | ((read.slot - sp) / sizeof sp + 1) : RECALL_CHECK_BP;
}

// Writes the reads from `first` on, up to and including the next one of the bp register.
static void add_list(struct recall *recall, uint16_t *slot, uint64_t key, stack_id id,
                     const struct walk *walk, size_t first, struct stack_origin origin) {
    struct recall_list *list = list_at(recall, recall->word_count);
    size_t count = 0;
    for (size_t i = first; i < walk->read_count; i++) {
        list->checks[count++] = encode(walk->reads[i], origin.sp);
        if (!walk->reads[i].slot) break;
    }
    // Padding compares the first return address, which holds.
    while (!count || count % RECALL_GROUP) list->checks[count++] = origin.pc << 16;
    *list = (struct recall_list){.key = key, .sp = origin.sp, .id = id, .count = (uint16_t)count};
    *slot = (uint16_t)recall->word_count;
    recall->word_count += (uint32_t)(HEADER_WORDS + count);
    recall->list_count++;
}

void recall_add(struct recall *recall, stack_id id, enum leaks_allocator allocator,
                struct stack_origin origin, const struct walk *walk) {
    const uintptr_t *stack = (const uintptr_t *)origin.sp - 1;
    if (!walk->repeatable || *stack != origin.pc || !is_encodable(walk, origin)) return;
    // Two lists at most: one on either side of the bp register.
    if (recall->word_count + walk->read_count + 2 * (HEADER_WORDS + RECALL_GROUP) > RECALL_WORDS ||
        recall->list_count >= RECALL_SLOTS / 3)
        recall_clear(recall);
    uint64_t key = origin.pc << 16 | allocator;
    uint16_t *slot = recall_slot(recall, key, origin.sp);
    if (!*slot || list_at(recall, *slot)->branches == BRANCHES_MAX + REFUSALS_MAX)
        add_list(recall, slot, key, id, walk, 0, origin);
    struct recall_list *first = list_at(recall, *slot);
    for (size_t matched = 0;;) {
        const struct recall_list *list = list_at(recall, *slot);
        const uint64_t *failed = recall_compare(list, stack);
        if (!failed) return;
        matched += (size_t)(failed - list->checks) + 1;
        if (matched > walk->read_count) return;
        key = walk->reads[matched - 1].value << 16 | (uint64_t)(failed - recall->words);
        slot = recall_slot(recall, key, origin.sp);
        if (*slot) continue;
        if (first->branches++ >= BRANCHES_MAX) return;
        add_list(recall, slot, key, id, walk, matched, origin);
    }
}

size_t recall_keep(const struct recall *recall) {
    if (!recall->list_count) return 0;
    for (size_t i = 0; i < RECALL_SLOTS; i++)
        stack_keep(((const struct recall_list *)&recall->words[recall->slots[i]])->id);
    return RECALL_SLOTS;
}
