// A class's first span is often its only one. Later spans of small slots fill up by their nature. Larger
// slots may be buffers of which little is used, so now and then a span stays on small pages, as a sample.
#include "heap/density.h"

#include "os/memory.h"
#include "os/syscall.h"

enum {
    SMALL_SLOT_BYTES = 9 << 10,
    // A filled sample vouches for so many times the class's spans, up to the most that one error may waste.
    TRUST_FACTOR = 16,
    TRUSTED_UNITS_MAX = 16 << 20 >> UNIT_SHIFT,
};

static struct history {
    uint32_t spans, trusted_spans;
    const struct span *sample; // it may have been released since
} histories[CLASS_SEGREGATED];

static bool is_mostly_touched(const struct span *span, const struct size_class *layout) {
    unsigned char resident[CLASS_UNITS_MAX * UNIT_BYTES / PAGE_BYTES_MIN] = {0};
    size_t pages = (layout->slots_offset + (size_t)layout->slot_count * layout->slot_bytes) / PAGE_BYTES;
    if (SYSCALL(mincore, span, pages * PAGE_BYTES, resident) != 0) return false;
    size_t touched = 0;
    for (size_t i = 0; i < pages; i++) touched += resident[i] & 1;
    return touched >= pages - pages / 4;
}

bool density_expects_filled(unsigned class_id) {
    if (class_id >= CLASS_SEGREGATED || !histories[class_id].spans) return false;
    const struct size_class *layout = &size_classes[class_id];
    struct history *history = &histories[class_id];
    if (history->sample && is_mostly_touched(history->sample, layout))
        history->trusted_spans =
            MIN(TRUST_FACTOR * history->spans, (uint32_t)TRUSTED_UNITS_MAX / layout->units);
    history->sample = NULL;
    return layout->slot_bytes <= SMALL_SLOT_BYTES || history->trusted_spans;
}

void density_note_added(unsigned class_id, const struct span *span, bool expected_filled) {
    if (class_id >= CLASS_SEGREGATED) return;
    struct history *history = &histories[class_id];
    history->spans++;
    if (size_classes[class_id].slot_bytes <= SMALL_SLOT_BYTES) return;
    if (expected_filled)
        history->trusted_spans--;
    else
        history->sample = span;
}

void density_note_removed(unsigned class_id) {
    if (class_id < CLASS_SEGREGATED) histories[class_id].spans--;
}
