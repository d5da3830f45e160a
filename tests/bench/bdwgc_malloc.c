// The Boehm collector as a preloaded malloc, which Debian's build of it is not. What is allocated while the
// collector starts comes from glibc.
#include <errno.h>
#include <gc.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static bool starting, started;

static bool collector_ready(void) {
    if (!starting) {
        starting = true;
        GC_INIT();
        started = true;
    }
    return started;
}

static bool is_collected(void *block) {
    return started && GC_base(block);
}

void *malloc(size_t size) {
    return collector_ready() ? GC_malloc(size) : __libc_calloc(1, size);
}

void *calloc(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
}

void *realloc(void *block, size_t size) {
    if (!block) return malloc(size);
    return is_collected(block) ? GC_realloc(block, size) : __libc_realloc(block, size);
}

void free(void *block) {
    if (is_collected(block))
        GC_free(GC_base(block));
    else
        __libc_free(block);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return collector_ready() ? GC_memalign(alignment, size) : NULL;
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    return (*block = aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}

size_t malloc_usable_size(void *block) {
    return is_collected(block) ? GC_size(block) - 1 : 0;
}
