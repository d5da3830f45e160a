#include "malloc/other_calls.h"

#include "malloc/allocation.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void (*their_free)(void *);
static size_t (*their_size)(void *);
static void *(*their_new)(size_t);

void other_calls_start(const struct link_map *allocator) {
    their_free = (__typeof__(their_free))symbols_find_function(allocator, "free", NULL);
    their_size = (__typeof__(their_size))symbols_find_function(allocator, "malloc_usable_size", NULL);
    their_new = (__typeof__(their_new))symbols_find_function(allocator, "_Znwm", NULL);
}

static bool is_theirs(const void *pointer) {
    return UNLIKELY(!heap_contains((uintptr_t)pointer)) && pointer && their_free && their_size;
}

// Callers may use all that these promise, and a scan reads only what was asked for.
static size_t size_of(void *pointer) {
    return is_theirs(pointer) ? their_size(pointer) : malloc_usable_size(pointer);
}

static size_t size_for(size_t size) {
    return size;
}

// Sizes, alignments and flags that follow the pointer are not needed.
static void release(void *pointer) {
    if (is_theirs(pointer))
        their_free(pointer);
    else
        DEALLOCATE(pointer);
}

// Every block is zeroed, so each of these serves the call that asks for zeros too.
ALWAYS_INLINE void *make(size_t size, size_t alignment, struct stack_origin origin) {
    if (alignment & (alignment - 1)) return NULL;
    return allocate_aligned(size, alignment, alignment <= GRANULE ? LEAKS_BY_MALLOC : LEAKS_BY_MEMALIGN,
                            origin);
}

// Unlike realloc, it gives a block for size 0.
ALWAYS_INLINE void *resize(void *pointer, size_t size, size_t alignment, struct stack_origin origin) {
    if (pointer && size && alignment <= GRANULE && !is_theirs(pointer))
        return reallocate(pointer, size, LEAKS_BY_REALLOC, origin.pc, origin.sp, origin.bp);
    void *moved = make(size, alignment, origin);
    if (!moved || !pointer) return moved;
    memcpy(moved, pointer, MIN(size, size_of(pointer)));
    release(pointer);
    return moved;
}

ALWAYS_INLINE void *resize_with_zeros(void *pointer, size_t size, size_t alignment,
                                      struct stack_origin origin) {
    size_t old_size = size_of(pointer);
    char *moved = resize(pointer, size, alignment, origin);
    if (moved && size > old_size) memset(moved + old_size, 0, size - old_size);
    return moved;
}

// Their operator new knows the new_handler, and how to throw.
static void *fail_as_new(size_t size, size_t alignment) {
    if (!their_new) abort();
    return their_new(alignment <= GRANULE ? size : SIZE_MAX / 2);
}

static void *new_plain(size_t size) {
    void *pointer = make(size, GRANULE, STACK_ORIGIN());
    return LIKELY(pointer) ? pointer : fail_as_new(size, GRANULE);
}

void *other_calls_new_for_allocator(size_t size) {
    allocation_change_depths(0, 1);
    void *pointer = make(size, GRANULE, STACK_ORIGIN());
    allocation_change_depths(0, -1);
    return pointer ? pointer : fail_as_new(size, GRANULE);
}

static void *new_aligned(size_t size, size_t alignment) {
    void *pointer = make(size, alignment, STACK_ORIGIN());
    return LIKELY(pointer) ? pointer : fail_as_new(size, alignment);
}

static void *new_array(size_t count, size_t size) {
    size = product_or_too_large(count, size);
    void *pointer = make(size, GRANULE, STACK_ORIGIN());
    return LIKELY(pointer) ? pointer : fail_as_new(size, GRANULE);
}

static void *make_aligned(size_t size, size_t alignment) {
    return make(size, alignment, STACK_ORIGIN());
}

// ---- jemalloc. Arenas and caches are ignored. ----

enum { JEMALLOC_LOG_ALIGNMENT = 0x3f, JEMALLOC_ZERO = 0x40 };

static size_t alignment_in(int flags) {
    return 1UL << (flags & JEMALLOC_LOG_ALIGNMENT);
}

static void *jemalloc_make(size_t size, int flags) {
    return make(size, alignment_in(flags), STACK_ORIGIN());
}

static void *jemalloc_resize(void *pointer, size_t size, int flags) {
    return flags & JEMALLOC_ZERO ? resize_with_zeros(pointer, size, alignment_in(flags), STACK_ORIGIN())
                                 : resize(pointer, size, alignment_in(flags), STACK_ORIGIN());
}

// ---- mimalloc ----

static void *mimalloc_make_array(size_t count, size_t size, size_t alignment) {
    return make(product_or_too_large(count, size), alignment, STACK_ORIGIN());
}

static void *mimalloc_resize(void *pointer, size_t size) {
    return resize(pointer, size, GRANULE, STACK_ORIGIN());
}

static void *mimalloc_resize_array(void *pointer, size_t count, size_t size) {
    return resize(pointer, product_or_too_large(count, size), GRANULE, STACK_ORIGIN());
}

static void *mimalloc_resize_aligned(void *pointer, size_t size, size_t alignment) {
    return resize(pointer, size, alignment, STACK_ORIGIN());
}

static void *mimalloc_resize_with_zeros(void *pointer, size_t size) {
    return resize_with_zeros(pointer, size, GRANULE, STACK_ORIGIN());
}

static void *mimalloc_resize_array_with_zeros(void *pointer, size_t count, size_t size) {
    return resize_with_zeros(pointer, product_or_too_large(count, size), GRANULE, STACK_ORIGIN());
}

static void *mimalloc_copy_some(const char *text, size_t most) {
    if (!text) return NULL;
    size_t length = strnlen(text, most);
    char *copy = make(length + 1, GRANULE, STACK_ORIGIN());
    return copy ? memcpy(copy, text, length) : NULL;
}

static void *mimalloc_copy(const char *text) {
    if (!text) return NULL;
    size_t length = strlen(text);
    char *copy = make(length + 1, GRANULE, STACK_ORIGIN());
    return copy ? memcpy(copy, text, length + 1) : NULL;
}

// ---- tcmalloc ----

static void *tcmalloc_resize(void *pointer, size_t size) {
    if (size || !pointer) return resize(pointer, size, GRANULE, STACK_ORIGIN());
    release(pointer);
    return NULL;
}

// A function may ignore the last arguments of the call that it serves.
// clang-format off
#define X(name, function) {#name, (void (*)(void))(function)},
const struct import other_calls[] = {
    X(mallocx, jemalloc_make) X(rallocx, jemalloc_resize) X(dallocx, release) X(sdallocx, release)
    X(sallocx, size_of) X(nallocx, size_for)
    X(xallocx, size_of) // it may leave the size as it is

    X(mi_malloc, malloc) X(mi_malloc_small, malloc) X(mi_zalloc, malloc) X(mi_zalloc_small, malloc)
    X(mi_calloc, calloc) X(mi_mallocn, calloc) X(mi_malloc_aligned, make_aligned)
    X(mi_zalloc_aligned, make_aligned) X(mi_calloc_aligned, mimalloc_make_array) X(mi_memalign, memalign)
    X(mi_aligned_alloc, memalign) X(mi_posix_memalign, posix_memalign) X(mi_valloc, valloc)
    X(mi_pvalloc, pvalloc) X(mi_strdup, mimalloc_copy) X(mi_strndup, mimalloc_copy_some)
    X(mi_realloc, mimalloc_resize) X(mi_reallocn, mimalloc_resize_array)
    X(mi_reallocarray, mimalloc_resize_array) X(mi_realloc_aligned, mimalloc_resize_aligned)
    X(mi_rezalloc, mimalloc_resize_with_zeros) X(mi_recalloc, mimalloc_resize_array_with_zeros)
    X(mi_new, new_plain) X(mi_new_n, new_array) X(mi_new_aligned, new_aligned) X(mi_new_nothrow, malloc)
    X(mi_new_aligned_nothrow, make_aligned) X(mi_free, release) X(mi_free_size, release)
    X(mi_free_aligned, release) X(mi_free_size_aligned, release) X(mi_usable_size, size_of)
    X(mi_malloc_size, size_of) X(mi_malloc_usable_size, size_of) X(mi_good_size, size_for)
    X(mi_malloc_good_size, size_for) X(malloc_size, size_of) X(malloc_good_size, size_for)

    X(tc_malloc, malloc) X(tc_malloc_skip_new_handler, malloc) X(tc_calloc, calloc)
    X(tc_realloc, tcmalloc_resize) X(tc_memalign, memalign) X(tc_posix_memalign, posix_memalign)
    X(tc_valloc, valloc) X(tc_pvalloc, pvalloc) X(tc_new, new_plain) X(tc_newarray, new_plain)
    X(tc_new_nothrow, malloc) X(tc_newarray_nothrow, malloc) X(tc_new_aligned, new_aligned)
    X(tc_newarray_aligned, new_aligned) X(tc_new_aligned_nothrow, make_aligned)
    X(tc_newarray_aligned_nothrow, make_aligned) X(tc_free, release) X(tc_cfree, release)
    X(tc_free_sized, release) X(tc_delete, release) X(tc_delete_sized, release) X(tc_delete_nothrow, release)
    X(tc_delete_aligned, release) X(tc_delete_sized_aligned, release) X(tc_delete_aligned_nothrow, release)
    X(tc_deletearray, release) X(tc_deletearray_sized, release) X(tc_deletearray_nothrow, release)
    X(tc_deletearray_aligned, release) X(tc_deletearray_sized_aligned, release)
    X(tc_deletearray_aligned_nothrow, release) X(tc_malloc_size, size_of) X(tc_nallocx, size_for)
    X(MallocExtension_GetAllocatedSize, size_of) X(MallocExtension_GetEstimatedAllocatedSize, size_for)
};
#undef X
// clang-format on
const size_t other_call_count = COUNT_OF(other_calls);
_Static_assert(COUNT_OF(other_calls) <= OTHER_CALLS_MAX, "a copy of the list fits");
