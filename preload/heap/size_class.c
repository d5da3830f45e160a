#include "heap/size_class.h"

#include "os/memory.h"

enum { WASTE_DIVISOR = 16, SLOTS_MIN = 4 };

struct size_class size_classes[CLASS_COUNT];

// A span is its header, a bit for each free slot, the side words, and then the slots.
static struct size_class lay_out(size_t slot_bytes, unsigned word_shift, size_t units) {
    size_t room = units * UNIT_BYTES - SPAN_TAIL_BYTES;
    size_t alignment = MIN(MAX(slot_bytes & -slot_bytes, 64), PAGE_BYTES_MIN);
    size_t most = (room - SPAN_HEADER_BYTES) / (slot_bytes + (1U << word_shift));
    size_t words_offset = SPAN_HEADER_BYTES + ROUND_UP(most, 64) / 8;
    size_t slots_offset = ROUND_UP(words_offset + (most << word_shift), alignment);
    size_t granules = slot_bytes / GRANULE;
    return (struct size_class){.slot_bytes = (uint32_t)slot_bytes,
                               .reciprocal = (uint32_t)(((1UL << 31) + granules - 1) / granules),
                               .slot_count = (uint16_t)MIN(most, (room - slots_offset) / slot_bytes),
                               .slots_offset = (uint16_t)slots_offset,
                               .words_offset = (uint16_t)words_offset,
                               .word_shift = (uint8_t)word_shift,
                               .units = (uint8_t)units};
}

static void define(unsigned class_id, size_t slot_bytes) {
    struct size_class layout;
    for (size_t units = 1; units <= CLASS_UNITS_MAX; units++) {
        layout = lay_out(slot_bytes, class_id < CLASS_FIRST_WIDE ? 2 : 3, units);
        size_t waste = units * UNIT_BYTES - layout.slots_offset - layout.slot_count * slot_bytes;
        if (layout.slot_count >= SLOTS_MIN && waste <= units * UNIT_BYTES / WASTE_DIVISOR) break;
    }
    size_classes[class_id] = size_classes[class_id + CLASS_SEGREGATED] = layout;
}

void size_classes_init(void) {
    for (unsigned class_id = 1; class_id < CLASS_FIRST_WIDE; class_id++)
        define(class_id, (size_t)class_id * GRANULE);
    for (unsigned i = 0; i < CLASS_FIRST_ALIGNED - CLASS_FIRST_WIDE; i++)
        define(CLASS_FIRST_WIDE + i, ((9UL + i % 8) << (FIRST_WIDE_POWER - 3 + i / 8)) + GRANULE);
    // 32, then 64, 96, 128, 192 and so on to 64 KiB.
    define(CLASS_FIRST_ALIGNED, 32);
    for (unsigned i = 0; i < CLASS_END - CLASS_FIRST_ALIGNED - 1; i++)
        define(CLASS_FIRST_ALIGNED + 1 + i, (2UL + i % 2) << (5 + i / 2));
}

unsigned size_class_aligned(size_t size, size_t alignment) {
    for (unsigned class_id = CLASS_FIRST_ALIGNED; class_id < CLASS_END && alignment <= PAGE_BYTES_MIN;
         class_id++)
        if (size_classes[class_id].slot_bytes > size && size_classes[class_id].slot_bytes % alignment == 0)
            return class_id;
    return CLASS_LARGE;
}
