// A program that brings its own malloc.
#include "case.h"

static _Alignas(16) char arena[1 << 24];
static size_t used;

void *malloc(size_t size) {
    return arena + __atomic_fetch_add(&used, size / 16 * 16 + 16, __ATOMIC_RELAXED);
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *block, size_t size) {
    return block ? memmove(malloc(size), block, size) : malloc(size);
}

void free(void *block) {
    (void)block;
}

int main(void) {
    lose(80);
    return finish();
}
