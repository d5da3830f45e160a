#include "heap/large.h"

#include "heap/pages.h"
#include "heap/zeroing.h"

#include <string.h>

enum { MOVE_FROM_BYTES = 512 << 10 };
#define LARGE_BYTES_MAX (1UL << 46)

static size_t units_for(size_t offset, size_t size) {
    return ROUND_UP(offset + size + SPAN_TAIL_BYTES, UNIT_BYTES) >> UNIT_SHIFT;
}

bool large_allocate(size_t size, size_t room, size_t alignment, unsigned class_id, struct block *block) {
    if (room > LARGE_BYTES_MAX || alignment > LARGE_BYTES_MAX) return false;
    size_t units = units_for(MAX(alignment, sizeof(struct span)), room);
    size_t dirty_bytes;
    struct span *span = pages_take(class_id, units, false, &dirty_bytes);
    if (!span) return false;
    span->large_offset = ROUND_UP((uintptr_t)(span + 1), alignment) - (uintptr_t)span;
    span->large_size = size;
    *block = span_block(span, class_id, 0);
    span->large_dirty_end = dirty_bytes;
    zeroing_clear_pages(
        (struct range){block->start, MIN(block->start + size, (uintptr_t)span + dirty_bytes)});
    return true;
}

bool large_resize(const struct block *block, size_t size) {
    struct span *span = block->span;
    if (size > LARGE_BYTES_MAX) return false;
    size_t old_bytes = (size_t)span->units << UNIT_SHIFT;
    size_t units = units_for(span->large_offset, size);
    if (units > span->units) {
        size_t dirty_bytes;
        if (!pages_extend(span, block->class_id, units, &dirty_bytes)) return false;
        if (dirty_bytes) span->large_dirty_end = old_bytes + dirty_bytes;
    }
    size_t old_end = span->large_offset + span->large_size;
    size_t dirty_end = MIN(span->large_offset + size, span->large_dirty_end);
    zeroing_clear_pages((struct range){(uintptr_t)span + old_end, (uintptr_t)span + dirty_end});
    bool shrinks = size < span->large_size;
    if (shrinks) span->large_dirty_end = MAX(span->large_dirty_end, old_end);
    span->large_size = size;
    if (shrinks && units < span->units - span->units / 4) pages_shorten(span, block->class_id, units);
    return true;
}

// The first page stays behind, since it has the header. So does the last, whose end is not the block's.
void large_transfer(const struct block *from, const struct block *to, size_t size) {
    struct range pages = {ROUND_UP(from->start, PAGE_BYTES), ROUND_DOWN(from->start + size, PAGE_BYTES)};
    uintptr_t distance = to->start - from->start;
    if (size >= MOVE_FROM_BYTES && distance % PAGE_BYTES == 0 && pages_move(pages, pages.start + distance)) {
        memcpy((void *)(pages.end + distance), (void *)pages.end, from->start + size - pages.end);
        size = pages.start - from->start;
    }
    memcpy((void *)to->start, (void *)from->start, size);
}
