#include "heap/blacklist.h"

static struct blacklist adopted;

static size_t index_of(uintptr_t address) {
    return (address >> UNIT_SHIFT) % BLACKLIST_ENTRIES;
}

void blacklist_add(struct blacklist *list, uintptr_t address) {
    list->addresses[index_of(address)] = address;
}

void blacklist_adopt(const struct blacklist *list) {
    for (size_t i = 0; i < BLACKLIST_ENTRIES; i++)
        if (list->addresses[i]) adopted.addresses[i] = list->addresses[i];
}

void blacklist_apply(struct span *span, unsigned class_id) {
    const struct size_class *layout = &size_classes[class_id];
    for (size_t unit = 0; unit < layout->units && span->free_count > 1; unit++) {
        uintptr_t address = adopted.addresses[index_of((uintptr_t)span + unit * UNIT_BYTES)];
        size_t offset = address - ((uintptr_t)span + layout->slots_offset);
        if (offset >= (size_t)layout->slot_count * layout->slot_bytes) continue;
        size_t slot = offset / layout->slot_bytes;
        span->free_count -= span->free_slots[slot / 64] >> slot % 64 & 1;
        span->free_slots[slot / 64] &= ~(1UL << slot % 64);
    }
}
