#include "heap/zeroing.h"

#include "arch_vector.h"
#include "heap/pages.h"
#include "os/syscall.h"

#include <string.h>
#include <sys/mman.h>

enum { PROBE_BYTES = 2 * PAGE_BYTES_MIN, PROBE_INTERVAL = 64 << 10 };

// Reading is twice as fast as writing, and leaves the pages as they are.
void *zeroing_clear(void *start, size_t size) {
    uintptr_t first = (uintptr_t)start;
    if (size < ZEROING_FROM_BYTES || !wide_vectors_exist()) return memset(start, 0, size);
    uintptr_t last_step = ROUND_DOWN(first + size, WIDE_ZERO_STEP);
    uintptr_t tail = wide_find_zero_tail(ROUND_UP(first, WIDE_ZERO_STEP), last_step);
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
    struct range dropped = {ROUND_UP(rest.start + PROBE_BYTES, PAGE_BYTES), rest.end};
    // A spill may have come in between, and its pages would come back from their file.
    if (rest.start + PROBE_INTERVAL <= rest.end &&
        SYSCALL(madvise, dropped.start, dropped.end - dropped.start, MADV_DONTNEED) == 0 &&
        !pages_any_file_backed(dropped)) {
        memset((void *)rest.end, 0, range.end - rest.end);
        range.end = rest.start;
    }
    if (!range_is_empty(range)) zeroing_clear((void *)range.start, range.end - range.start);
}
