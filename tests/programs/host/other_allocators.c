// Uses the calls of the allocator that it is built for, and loses one block of 80 bytes.
// Built for none, it makes sure that it finds none.
#include "case.h"
#include <dlfcn.h>
#include <malloc.h>

static NOINLINE int is_zero(const char *block, size_t from, size_t to) {
    while (from < to && !block[from]) from++;
    return from == to;
}

#if defined JEMALLOC
#include <jemalloc/jemalloc.h>

static void *(*volatile in_a_table)(size_t, int) = mallocx;

static NOINLINE void use(void) {
    char *block = fill(in_a_table(100, MALLOCX_ALIGN(4096)), 100);
    size_t size = sallocx(block, 0);
    CHECK((uintptr_t)block % 4096 == 0 && size == nallocx(100, MALLOCX_ALIGN(4096)));
    block = rallocx(block, 50000, MALLOCX_ALIGN(8192) | MALLOCX_ZERO);
    CHECK((uintptr_t)block % 8192 == 0 && intact(block, 100) && is_zero(block, size, 50000));
    ((void (*)(void *, int))dlsym(RTLD_DEFAULT, "dallocx"))(block, 0);
    size_t allocated = 0, length = sizeof allocated;
    CHECK(mallctl("stats.allocated", &allocated, &length, NULL, 0) == 0);
    ESCAPE(fill(in_a_table(80, 0), 80));
}
#elif defined MIMALLOC
#include <mimalloc.h>

static NOINLINE void use(void) {
#ifdef HEAPS
    mi_heap_t *heap = mi_heap_new();
    mi_free(mi_heap_realloc(heap, mi_malloc(10), 5000));
    mi_heap_destroy(heap);
#endif
    mi_option_set(mi_option_verbose, 0);
    char *text = mi_strndup("a string", 3);
    CHECK(strcmp(text, "a s") == 0 && mi_usable_size(text) >= 4);
    CHECK((text = mi_realloc(text, 0)) != NULL);
    mi_free(text);
    char *block = fill(mi_zalloc(64), 64);
    block = mi_recalloc(block, 100, 30);
    CHECK(intact(block, 64) && is_zero(block, 64, 3000));
    CHECK((uintptr_t)(block = mi_realloc_aligned(block, 4000, 1024)) % 1024 == 0 && intact(block, 64));
    mi_free_size(block, 4000);
    CHECK(mi_mallocn(SIZE_MAX / 2, 4) == NULL && mi_malloc_aligned(8, 48) == NULL);
    mi_collect(true);
    ESCAPE(fill(mi_calloc_aligned(10, 8, 64), 80));
}
#elif defined TCMALLOC
void *tc_new(size_t), *tc_realloc(void *, size_t), tc_delete(void *);
size_t MallocExtension_GetAllocatedSize(const void *);
void MallocExtension_ReleaseFreeMemory(void);

static NOINLINE void use(void) {
    char *block = tc_realloc(make(100), 5000);
    CHECK(intact(block, 100) && MallocExtension_GetAllocatedSize(block) >= 5000);
    CHECK(tc_realloc(block, 0) == NULL);
    tc_delete(tc_new(10));
    MallocExtension_ReleaseFreeMemory();
    ESCAPE(fill(tc_new(80), 80));
}
#else
static NOINLINE void use(void) {
    static const char *const names[] = {"mallocx", "nallocx", "sdallocx", "mi_malloc", "tc_malloc"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) CHECK(!dlsym(RTLD_DEFAULT, names[i]));
    lose(80);
}
#endif

int main(void) {
    use();
    return finish();
}
