#include "procfs/touched_pages.h"

#include "os/syscall.h"
#include "prelude/compiler.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { BATCH_PAGES = 1024, RUN_PAGES_MAX = 4096 };

// The kernel's interface, from Linux 6.7; older headers lack it.
struct page_search {
    uint64_t size, flags, start, end, walk_end, runs, run_count, max_pages;
    uint64_t inverted, all_of, any_of, reported;
};
#define PAGEMAP_SEARCH _IOWR('f', 16, struct page_search)
enum { IS_FILE = 1 << 2, IS_PRESENT = 1 << 3, IS_SWAPPED = 1 << 4, IS_ZERO_PAGE = 1 << 5 };

#define ENTRY_PRESENT_OR_SWAPPED (3UL << 62)
#define ENTRY_FILE (1UL << 61)

static long search(long pagemap, struct range pages, struct range *found) {
    uint64_t run[3] = {pages.end, pages.end};
    struct page_search query = {.size = sizeof query,
                                .start = pages.start,
                                .end = pages.end,
                                .runs = (uintptr_t)run,
                                .run_count = 1,
                                .max_pages = RUN_PAGES_MAX,
                                .inverted = IS_FILE | IS_ZERO_PAGE,
                                .all_of = IS_FILE | IS_ZERO_PAGE,
                                .any_of = IS_PRESENT | IS_SWAPPED};
    long result = SYSCALL(ioctl, pagemap, PAGEMAP_SEARCH, &query);
    *found = (struct range){run[0], run[1]};
    return result;
}

bool swap_is_in_use(void) {
    struct sysinfo system = {0};
    return SYSCALL(sysinfo, &system) || system.freeswap != system.totalswap;
}

bool residence_is_shown(void) {
    unsigned char resident = 1;
    long page = SYSCALL(mmap, NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (syscall_failed(page)) return false;
    SYSCALL(mincore, page, PAGE_BYTES, &resident);
    SYSCALL(munmap, page, PAGE_BYTES);
    return !(resident & 1);
}

void touched_pages_open(struct touched_pages *pages) {
    *pages = (struct touched_pages){
        .pagemap = SYSCALL(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC)};
    uintptr_t page = ROUND_DOWN((uintptr_t)&pages, PAGE_BYTES);
    struct range found;
    pages->can_search = search(pages->pagemap, (struct range){page, page + PAGE_BYTES}, &found) == 1;
    pages->swap_in_use = pages->pagemap < 0 && swap_is_in_use();
}

void touched_pages_close(struct touched_pages *pages) {
    if (pages->pagemap >= 0) SYSCALL(close, pages->pagemap);
}

// Sets the low bit for each page that counts. A page that cannot be asked about counts.
static void probe(long pagemap, uintptr_t start, size_t count, unsigned char *counts) {
    uint64_t entries[BATCH_PAGES];
    long bytes = (long)(count * sizeof *entries);
    if (pagemap < 0 && SYSCALL(mincore, start, count * PAGE_BYTES, counts) == 0) return;
    bool known = pagemap >= 0 &&
                 SYSCALL(pread64, pagemap, entries, bytes, start / PAGE_BYTES * sizeof *entries) == bytes;
    for (size_t i = 0; i < count; i++)
        counts[i] = !known || (entries[i] & ENTRY_PRESENT_OR_SWAPPED && !(entries[i] & ENTRY_FILE));
}

// Batches start small, since the run that is sought is often near.
static struct range first_run(long pagemap, struct range pages) {
    unsigned char counts[BATCH_PAGES] = {0};
    for (size_t batch = BATCH_PAGES / 16; pages.start < pages.end; batch = MIN(2 * batch, BATCH_PAGES)) {
        size_t count = MIN((pages.end - pages.start) / PAGE_BYTES, batch);
        probe(pagemap, pages.start, count, counts);
        size_t first = 0;
        while (first < count && !(counts[first] & 1)) first++;
        size_t past = first;
        while (past < count && counts[past] & 1) past++;
        if (first < count)
            return (struct range){pages.start + first * PAGE_BYTES, pages.start + past * PAGE_BYTES};
        pages.start += count * PAGE_BYTES;
    }
    return (struct range){pages.end, pages.end};
}

static struct range whole_pages(struct range range) {
    return (struct range){ROUND_DOWN(range.start, PAGE_BYTES), ROUND_UP(range.end, PAGE_BYTES)};
}

struct range touched_pages_next(const struct touched_pages *pages, struct range within, bool may_be_swapped) {
    if (range_is_empty(within) || (pages->swap_in_use && may_be_swapped && !pages->must_be_asked))
        return within;
    struct range run;
    if (!pages->can_search || search(pages->pagemap, whole_pages(within), &run) < 0)
        run = first_run(pages->pagemap, whole_pages(within));
    return range_clip(run, within);
}

struct range resident_pages_next(struct range within) {
    return range_is_empty(within) ? within : range_clip(first_run(-1, whole_pages(within)), within);
}
