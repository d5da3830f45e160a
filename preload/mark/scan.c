#include "mark/scan.h"

#include "os/fault.h"

#include <immintrin.h>
#include <sys/platform/x86.h>

struct scan {
    struct range range;
    scan_found *found;
    void *argument;
};

#define AVX2 __attribute__((target("avx2,bmi")))

ALWAYS_INLINE AVX2 __m256i wide_matches(uintptr_t at, __m256i lowest, __m256i spread) {
    __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)at), lowest);
    return _mm256_cmpeq_epi8(_mm256_min_epu8(above, spread), above);
}

// Reports the candidates whose last byte lies in [at, end), a whole number of steps.
static AVX2 void scan_wide(uintptr_t at, uintptr_t end, scan_found *found, void *argument) {
    const __m256i lowest[] = {_mm256_set1_epi8((char)page_map.lowest[0]),
                              _mm256_set1_epi8((char)page_map.lowest[1])};
    const __m256i spread[] = {_mm256_set1_epi8((char)page_map.spread[0]),
                              _mm256_set1_epi8((char)page_map.spread[1])};
    for (; at < end; at += SCAN_STEP) {
        uint64_t last_bytes = 0;
        for (unsigned half = 0; half < SCAN_STEP; half += SCAN_STEP / 2) {
            __m256i both = _mm256_and_si256(wide_matches(at + half - 1, lowest[0], spread[0]),
                                            wide_matches(at + half, lowest[1], spread[1]));
            last_bytes |= (uint64_t)(uint32_t)_mm256_movemask_epi8(both) << half;
        }
        scan_report(at, last_bytes, found, argument);
    }
}

static bool has_avx2(void) {
    static _Atomic int known;
    if (!known) known = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) ? 1 : -1;
    return known > 0;
}

static void scan_unguarded(void *argument) {
    const struct scan *scan = argument;
    struct scan_filter filter = scan_filter_now();
    struct range rest = scan->range;
    struct range body = {ROUND_UP(rest.start + POINTER_BYTES, SCAN_STEP), ROUND_DOWN(rest.end, SCAN_STEP)};
    if (!range_is_empty(body) && has_avx2()) {
        scan_readable(&filter, (struct range){rest.start, body.start}, scan->found, scan->argument);
        scan_wide(body.start, body.end, scan->found, scan->argument);
        rest.start = body.end - (POINTER_BYTES - 1);
    }
    scan_readable(&filter, rest, scan->found, scan->argument);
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
