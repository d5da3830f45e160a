#include "mark/marks.h"

#include "heap/pages.h"
#include "os/syscall.h"

#include <sys/mman.h>

bool marks_create(struct marks *marks) {
    size_t bytes = page_map.bytes / GRANULE / 8 + 1;
    // Marks are read at random. Where most of the heap was spilled, most of their pages are never touched.
    bool huge = bytes > HUGE_PAGE_BYTES / 2 && pages_in_spans() > page_map.bytes / 2;
    if (huge) bytes = ROUND_UP(bytes, HUGE_PAGE_BYTES);
    marks->bits = memory_map(bytes);
    if (marks->bits && huge) SYSCALL(madvise, marks->bits, bytes, MADV_HUGEPAGE);
    return marks->bits != NULL;
}

void marks_destroy(struct marks *marks) {
    memory_unmap(marks->bits);
    marks->bits = NULL;
}
