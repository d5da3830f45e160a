#include "mark/marks.h"

#include "heap/pages.h"
#include "os/syscall.h"

#include <sys/mman.h>

enum { POPULATE_FROM_BYTES = 64 << 10 };

bool marks_create(struct marks *marks) {
    size_t bytes = page_map.bytes / GRANULE / 8 + 1;
    // Marks are read at random. Where most of the heap was spilled, most of their pages are never touched.
    bool dense = pages_in_spans() > page_map.bytes / 2;
    bool huge = dense && bytes > HUGE_PAGE_BYTES / 2;
    if (huge) bytes = ROUND_UP(bytes, HUGE_PAGE_BYTES);
    marks->bits = memory_map(bytes);
    // Reading a page and then writing it would fault twice.
    if (marks->bits && dense && bytes > POPULATE_FROM_BYTES)
        SYSCALL(madvise, marks->bits, bytes, huge ? MADV_HUGEPAGE : MADV_POPULATE_WRITE);
    return marks->bits != NULL;
}

void marks_destroy(struct marks *marks) {
    memory_unmap(marks->bits);
    marks->bits = NULL;
}
