#include "mark/block_scan.h"

#include "heap/notes.h"
#include "heap/pages.h"

// A shorter block is read sooner than the kernel is asked about it.
enum { PROBE_FROM_BYTES = 256 << 10 };

static bool is_pointer_free(const struct block *block) {
    const struct note *note = table_find(&notes, block->start);
    return note && note->pointer_free;
}

void block_scan(const struct touched_pages *touched, const struct block *block, scan_found *found,
                void *argument) {
    uint32_t word = block_word(block);
    if (!word || (word & WORD_NOTED && is_pointer_free(block))) return;
    struct range whole = {block->start, block->start + block_size(block, word)};
    // A spilled page has contents although it is not in memory.
    if ((range_length(whole) < PROBE_FROM_BYTES && !touched->must_be_asked) || pages_any_file_backed(whole)) {
        scan_range(whole, found, argument);
        return;
    }
    for (struct range run = {0}; scan_next_touched(touched, whole, true, &run);)
        scan_range(run, found, argument);
}
