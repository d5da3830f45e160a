// glibc's malloc family, with its results for every edge case.

#include "cycle/statistics.h"
#include "heap/pages.h"
#include "heap/quarantine.h"
#include "libc/glibc.h"
#include "malloc/allocation.h"
#include "safepoint/request_signal.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

EXPORT void *malloc(size_t size) {
    return allocate(size, LEAKS_BY_MALLOC, STACK_ORIGIN());
}

EXPORT void *calloc(size_t count, size_t size) {
    request_signal_keep();
    return allocate(product_or_too_large(count, size), LEAKS_BY_CALLOC, STACK_ORIGIN());
}

EXPORT void free(void *pointer) {
    DEALLOCATE(pointer);
}

ALWAYS_INLINE void *resize(void *pointer, size_t size, enum leaks_allocator allocator,
                           struct stack_origin origin) {
    if (!pointer) return allocate(size, LEAKS_BY_REALLOC_NULL, origin);
    if (LIKELY(size)) return reallocate(pointer, size, allocator, origin.pc, origin.sp, origin.bp);
    if (!deallocate_quickly(pointer)) deallocate_slowly(pointer, origin.pc, origin.sp, origin.bp);
    return NULL;
}

EXPORT void *realloc(void *pointer, size_t size) {
    return resize(pointer, size, LEAKS_BY_REALLOC, STACK_ORIGIN());
}

EXPORT void *reallocarray(void *pointer, size_t count, size_t size) {
    return resize(pointer, product_or_too_large(count, size), LEAKS_BY_REALLOCARRAY, STACK_ORIGIN());
}

// An alignment that is no power of two is rounded up to one.
static void *align_as_libc(size_t alignment, size_t size, enum leaks_allocator allocator,
                           struct stack_origin origin) {

    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    return allocate_aligned(size, 2UL << (63 - __builtin_clzl(MAX(alignment, GRANULE) - 1)), allocator,
                            origin);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return align_as_libc(alignment, size, LEAKS_BY_MEMALIGN, STACK_ORIGIN());
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    // From 2.38 on, glibc refuses what it used to round.
    if ((!alignment || alignment & (alignment - 1)) && glibc_is_at_least("2.38")) {
        errno = EINVAL;
        return NULL;
    }
    return align_as_libc(alignment, size, LEAKS_BY_ALIGNED_ALLOC, STACK_ORIGIN());
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *pointer = align_as_libc(alignment, size, LEAKS_BY_POSIX_MEMALIGN, STACK_ORIGIN());
    if (!pointer) return ENOMEM;
    *result = pointer;
    return 0;
}

EXPORT void *valloc(size_t size) {
    return align_as_libc(PAGE_BYTES, size, LEAKS_BY_VALLOC, STACK_ORIGIN());
}

EXPORT void *pvalloc(size_t size) {
    return align_as_libc(PAGE_BYTES, MAX(ROUND_UP(size, PAGE_BYTES), size), LEAKS_BY_PVALLOC, STACK_ORIGIN());
}

// Exactly what was asked for, since that is what realloc copies and a scan reads.
EXPORT size_t malloc_usable_size(void *pointer) {
    struct block block;
    return block_find((uintptr_t)pointer, &block) && block_word(&block)
               ? block_size(&block, block_word(&block))
               : 0;
}

// A program that wraps malloc reaches the real one by these names.
ALSO_NAMED(__libc_malloc, malloc);
ALSO_NAMED(__libc_calloc, calloc);
ALSO_NAMED(__libc_realloc, realloc);
ALSO_NAMED(__libc_free, free);
ALSO_NAMED(__libc_memalign, memalign);
ALSO_NAMED(__libc_valloc, valloc);
ALSO_NAMED(__libc_pvalloc, pvalloc);
ALSO_NAMED(cfree, free);

EXPORT int malloc_trim(size_t pad) {
    (void)pad;
    quarantine_end();
    if (thread_current) heap_cache_flush(&thread_current->cache);
    return pages_trim();
}

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};
struct mallinfo2 mallinfo2(void);
#endif

EXPORT struct mallinfo2 mallinfo2(void) {
    struct leaks_stats stats = statistics_now();
    return (struct mallinfo2){.arena = stats.heap_in_use + stats.heap_free,
                              .ordblks =
                                  stats.heap_free / UNIT_BYTES + 1, // never 0, since programs divide by it
                              .uordblks = stats.heap_in_use,
                              .fordblks = stats.heap_free,
                              .keepcost = pages_dirty()};
}

EXPORT struct mallinfo mallinfo(void) {
    struct mallinfo2 wide = mallinfo2();
    return (struct mallinfo){.arena = (int)wide.arena,
                             .ordblks = (int)wide.ordblks,
                             .uordblks = (int)wide.uordblks,
                             .fordblks = (int)wide.fordblks,
                             .keepcost = (int)wide.keepcost};
}

// Unlike fprintf, glibc's is no cancellation point.
EXPORT void malloc_stats(void) {
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    struct mallinfo2 info = mallinfo2();
    fprintf(stderr, "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n", info.arena,
            info.uordblks);
    pthread_setcancelstate(cancellation, NULL);
}

EXPORT int malloc_info(int flags, FILE *stream) {
    if (flags) return EINVAL;
    struct mallinfo2 info = mallinfo2();
    fprintf(stream,
            "<malloc version=\"1\">\n<total type=\"rest\" count=\"%zu\" size=\"%zu\"/>\n"
            "<system type=\"current\" size=\"%zu\"/>\n</malloc>\n",
            info.ordblks, info.fordblks, info.arena);
    return 0;
}
