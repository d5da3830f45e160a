#include "heap/audit.h"

#include "heap/pages.h"
#include "heap/units.h"
#include "os/invariant.h"

static void audit_units(const struct span *span, unsigned class_id) {
    size_t first = unit_at((uintptr_t)span), end = first + span->units;
    INVARIANT(first < end && end <= units_count());
    for (size_t unit = first; unit < end; unit++) {
        INVARIANT(page_map.entries[unit] == ((unit - first) << ENTRY_CLASS_BITS | class_id));
        INVARIANT(!units_has(UNIT_UNMAPPED, unit) && !units_has(UNIT_DIRTY, unit));
        for (enum unit_flag pool = 0; pool < UNIT_POOLS; pool++) INVARIANT(!units_has(pool, unit));
    }
}

// A slot that is neither free nor allocated is in some thread's cache.
static void audit_slots(struct span *span, unsigned class_id) {
    size_t free_count = 0;
    for (size_t slot = 0; slot < span_slot_count(class_id); slot++) {
        struct block block = span_small_block(span, class_id, slot);
        bool is_free = span->free_slots[slot / 64] >> slot % 64 & 1;
        INVARIANT(!is_free || !block_word(&block));
        INVARIANT(word_site(block_word(&block)) < stack_id_limit());
        free_count += is_free;
    }
    INVARIANT(span->units == size_classes[class_id].units);
    INVARIANT(span->free_count == free_count && free_count < span_slot_count(class_id));
}

void heap_audit(void) {
    for (struct span_walk walk = {.filter = SPANS_IN_MEMORY}; pages_next_span(&walk);) {
        audit_units(walk.span, walk.class_id);
        if (!size_class_is_large(walk.class_id)) audit_slots(walk.span, walk.class_id);
    }
}
