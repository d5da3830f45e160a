#include "heap/audit.h"

#include "heap/pages.h"
#include "heap/units.h"
#include "os/invariant.h"

static bool units_agree(const struct span *span, unsigned class_id) {
    size_t first = unit_at((uintptr_t)span), end = first + span->units;
    bool agree = first < end && end <= units_count();
    for (size_t unit = first; agree && unit < end; unit++) {
        agree = page_map.entries[unit] == ((unit - first) << ENTRY_CLASS_BITS | class_id);
        INVARIANT(!agree || (!units_has(UNIT_UNMAPPED, unit) && !units_has(UNIT_DIRTY, unit)));
        for (enum unit_flag pool = 0; pool < UNIT_POOLS; pool++) INVARIANT(!agree || !units_has(pool, unit));
    }
    return agree;
}

static bool large_block_fits(const struct span *span) {
    size_t bytes = (size_t)span->units << UNIT_SHIFT;
    return span->large_offset <= bytes && span->large_size <= bytes - span->large_offset;
}

// A slot that is neither free nor allocated is in some thread's cache.
static bool slots_agree(struct span *span, unsigned class_id) {
    size_t count = span_slot_count(class_id);
    size_t free_count = 0;
    for (size_t group = 0; group < ROUND_UP(count, 64) / 64; group++)
        free_count += (size_t)__builtin_popcountl(span->free_slots[group]);
    bool agree =
        span->units == size_classes[class_id].units && span->free_count == free_count && free_count < count;
    for (size_t slot = 0; INVARIANTS_ARE_CHECKED && agree && slot < count; slot++) {
        struct block block = span_small_block(span, class_id, slot);
        bool is_free = span->free_slots[slot / 64] >> slot % 64 & 1;
        agree = (!is_free || !block_word(&block)) && word_site(block_word(&block)) < stack_id_limit();
    }
    return agree;
}

bool heap_is_sound(void) {
    for (struct span_walk walk = {.filter = SPANS_IN_MEMORY}; pages_next_span(&walk);) {
        if (!units_agree(walk.span, walk.class_id)) return false;
        if (size_class_is_large(walk.class_id) ? !large_block_fits(walk.span)
                                               : !slots_agree(walk.span, walk.class_id))
            return false;
    }
    return true;
}
