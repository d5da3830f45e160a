#include "heap/zeroing.h"

#include "heap/pages.h"
#include "os/processor.h"
#include "os/syscall.h"

#include <immintrin.h>
#include <string.h>
#include <sys/mman.h>

enum { STEP_BYTES = 256, PROBE_BYTES = 2 * PAGE_BYTES, PROBE_INTERVAL = 64 << 10 };

// Where the zeros at the end of the range begin, or a little later. Both ends are whole steps.
static AVX2 uintptr_t find_zero_tail(uintptr_t start, uintptr_t end) {
    for (; end > start; end -= STEP_BYTES) {
        const __m256i *step = (const __m256i *)(end - STEP_BYTES);
        __m256i any = step[0];
#pragma GCC unroll 8
        for (size_t i = 1; i < STEP_BYTES / sizeof any; i++) any = _mm256_or_si256(any, step[i]);
        if (!_mm256_testz_si256(any, any)) break;
    }
    return end;
}

// Reading is twice as fast as writing, and leaves the pages as they are.
void *zeroing_clear(void *start, size_t size) {
    uintptr_t first = (uintptr_t)start;
    if (size < ZEROING_FROM_BYTES || !processor_has_avx2()) return memset(start, 0, size);
    uintptr_t last_step = ROUND_DOWN(first + size, STEP_BYTES);
    uintptr_t tail = find_zero_tail(ROUND_UP(first, STEP_BYTES), last_step);
    memset((void *)last_step, 0, first + size - last_step);
    return memset(start, 0, tail - first);
}

static bool looks_unused(uintptr_t page) {
    const uint64_t *words = (const uint64_t *)page;
    return !words[0] && memcmp(words, words + 1, PROBE_BYTES - sizeof *words) == 0;
}

// Where the data seems to end, the kernel clears the rest. The pages that showed it stay, or the next owner's
// probe would fault on them.
void zeroing_clear_pages(struct range range) {
    struct range rest = {ROUND_UP(range.start, PAGE_BYTES), ROUND_DOWN(range.end, PAGE_BYTES)};
    while (rest.start + PROBE_INTERVAL <= rest.end && !looks_unused(rest.start)) rest.start += PROBE_INTERVAL;
    struct range dropped = {rest.start + PROBE_BYTES, rest.end};
    // A spill may have come in between, and its pages would come back from their file.
    if (rest.start + PROBE_INTERVAL <= rest.end &&
        SYSCALL(madvise, dropped.start, dropped.end - dropped.start, MADV_DONTNEED) == 0 &&
        !pages_any_file_backed(dropped)) {
        memset((void *)rest.end, 0, range.end - rest.end);
        range.end = rest.start;
    }
    if (!range_is_empty(range)) zeroing_clear((void *)range.start, range.end - range.start);
}
