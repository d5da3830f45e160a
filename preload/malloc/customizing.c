#include "malloc/customizing.h"

#include "heap/pages.h"
#include "os/lock.h"
#include "process/process.h"
#include "reclaim/spill_swap.h"
#include "safepoint/pause.h"

static void swap_in(const struct world *world, long error, void *range) {
    (void)world, (void)error;
    spill_swap_in(*(const struct range *)range);
}

// Once the pages are noted, no spill can take them.
void customizing_begin(const struct call_frame *frame, struct range range) {
    range = range_clip(range, heap_range());
    if (range_is_empty(range) || lock_any_held()) return;
    pages_note_customized(range);
    if (!pages_any_file_backed(range) || !process_is_ours()) return;
    pause_lock();
    pause_world((struct caller){.frame = frame}, STOP_ENDING_CALLS, swap_in, &range);
    pause_unlock();
}

static bool is_shared_page(uintptr_t page) {
    struct block block;
    if (!heap_contains(page)) return false;
    if (!block_find(page, &block)) return true;
    return !size_class_is_large(block.class_id) &&
           block.start + size_classes[block.class_id].slot_bytes < page + PAGE_BYTES;
}

struct range customizing_own_pages(struct range pages) {
    if (!range_is_empty(pages) && is_shared_page(pages.start)) pages.start += PAGE_BYTES;
    if (!range_is_empty(pages) && is_shared_page(pages.end - PAGE_BYTES)) pages.end -= PAGE_BYTES;
    return pages;
}
