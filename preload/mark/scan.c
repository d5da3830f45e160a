#include "mark/scan.h"

#include "os/fault.h"

struct scan {
    struct range range;
    scan_found *found;
    void *argument;
};

// A batch is handed over once another piece might not fit. A piece has at most a candidate for each byte.
enum { PIECE_BYTES = 2 * SCAN_STEP, BATCH_ENOUGH = SCAN_BATCH_MAX - PIECE_BYTES };

ALWAYS_INLINE void list_place(uintptr_t place, void *end) {
    *(*(uintptr_t **)end)++ = place;
}

static void scan_unguarded(void *argument) {
    const struct scan *scan = argument;
    const struct scan_filter filter = scan_filter_now();
    const struct byte_pair_search search = {page_map.lowest, page_map.spread, POINTER_BYTES - 1,
                                            BATCH_ENOUGH};
    uintptr_t places[SCAN_BATCH_MAX];
    uintptr_t *end = places;
    // The candidates whose last byte lies before `at` have been listed.
    for (uintptr_t at = scan->range.start + POINTER_BYTES - 1; at < scan->range.end;) {
        if (at % SCAN_STEP == 0 && at + SCAN_STEP <= scan->range.end && wide_vectors_exist()) {
            end = places + wide_find_pairs(&search, &at, scan->range.end, places, (size_t)(end - places));
        } else {
            uintptr_t next = MIN(ROUND_DOWN(at + PIECE_BYTES, SCAN_STEP), scan->range.end);
            scan_readable(&filter, (struct range){at - (POINTER_BYTES - 1), next}, list_place, &end);
            at = next;
        }
        if (end - places < BATCH_ENOUGH) continue;
        scan->found(places, (size_t)(end - places), scan->argument);
        end = places;
    }
    if (end != places) scan->found(places, (size_t)(end - places), scan->argument);
}

void scan_range(struct range range, scan_found *found, void *argument) {
    struct scan scan = {range, found, argument};
    if (range_is_empty(range) || fault_try(scan_unguarded, &scan)) return;
    for (uintptr_t page = ROUND_DOWN(range.start, PAGE_BYTES); page < range.end; page += PAGE_BYTES) {
        scan.range = range_clip((struct range){page, page + PAGE_BYTES}, range);
        fault_try(scan_unguarded, &scan);
    }
}

bool scan_next_touched(const struct touched_pages *touched, struct range within, bool may_be_swapped,
                       struct range *run) {
    uintptr_t cut = run->end;
    *run = touched_pages_next(touched, (struct range){MAX(within.start, cut), within.end}, may_be_swapped);
    if (range_is_empty(*run)) return false;
    if (run->start == cut) run->start = MAX(within.start, cut - (POINTER_BYTES - 1));
    return true;
}
