#include "mark/scan.h"

#include "os/fault.h"
#include "os/processor.h"

#include <immintrin.h>

struct scan {
    struct range range;
    scan_found *found;
    void *argument;
};

// A batch is handed over once another piece might not fit. A piece has at most a candidate for each byte.
enum { PIECE_BYTES = 2 * SCAN_STEP, BATCH_ENOUGH = SCAN_BATCH_MAX - PIECE_BYTES, READ_AHEAD_BYTES = 1024 };

ALWAYS_INLINE AVX2 __m256i wide_matches(uintptr_t at, __m256i lowest, __m256i spread) {
    __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)at), lowest);
    return _mm256_cmpeq_epi8(_mm256_min_epu8(above, spread), above);
}

// Lists the candidates whose last byte lies from *from on, a step at a time, until the batch has enough.
// Returns how many it has then.
static NOINLINE AVX2 size_t list_wide(uintptr_t *from, uintptr_t end, uintptr_t *places, size_t count) {
    enum { HALF = SCAN_STEP / 2, USUAL_MOST = SCAN_STEP / sizeof(uintptr_t) };
    const __m256i lowest[] = {_mm256_set1_epi8((char)page_map.lowest[0]),
                              _mm256_set1_epi8((char)page_map.lowest[1])};
    const __m256i spread[] = {_mm256_set1_epi8((char)page_map.spread[0]),
                              _mm256_set1_epi8((char)page_map.spread[1])};
    uintptr_t at = *from;
    for (; at + SCAN_STEP <= end && count < BATCH_ENOUGH; at += SCAN_STEP) {
        __builtin_prefetch((const void *)(at + READ_AHEAD_BYTES));
        uint64_t last_bytes = 0;
#pragma GCC unroll 2
        for (unsigned half = 0; half < SCAN_STEP; half += HALF) {
            __m256i both = _mm256_and_si256(wide_matches(at + half - 1, lowest[0], spread[0]),
                                            wide_matches(at + half, lowest[1], spread[1]));
            last_bytes |= (uint64_t)(uint32_t)_mm256_movemask_epi8(both) << half;
        }
        // Writing places that will be overwritten is cheaper than a branch for each that is there.
        uintptr_t *place = places + count;
        count += (size_t)__builtin_popcountl(last_bytes);
        while (last_bytes) {
#pragma GCC unroll 8
            for (size_t i = 0; i < USUAL_MOST; i++, last_bytes &= last_bytes - 1)
                *place++ = at + _tzcnt_u64(last_bytes) - (POINTER_BYTES - 1);
        }
    }
    *from = at;
    return count;
}

ALWAYS_INLINE void list_place(uintptr_t place, void *end) {
    *(*(uintptr_t **)end)++ = place;
}

static void scan_unguarded(void *argument) {
    const struct scan *scan = argument;
    const struct scan_filter filter = scan_filter_now();
    uintptr_t places[SCAN_BATCH_MAX];
    uintptr_t *end = places;
    // The candidates whose last byte lies before `at` have been listed.
    for (uintptr_t at = scan->range.start + POINTER_BYTES - 1; at < scan->range.end;) {
        if (at % SCAN_STEP == 0 && at + SCAN_STEP <= scan->range.end && processor_has_avx2()) {
            end = places + list_wide(&at, scan->range.end, places, (size_t)(end - places));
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

bool scan_next_touched(const struct touched_pages *touched, struct range within, bool readable,
                       struct range *run) {
    uintptr_t cut = run->end;
    *run = touched_pages_next(touched, (struct range){MAX(within.start, cut), within.end}, readable);
    if (range_is_empty(*run)) return false;
    if (run->start == cut) run->start = MAX(within.start, cut - (POINTER_BYTES - 1));
    return true;
}
