#include "base/vector.h"

#include "os/memory.h"
#include "prelude/compiler.h"

#include <string.h>

// Pages cost nothing until they are touched, and growing costs a system call.
enum { FIRST_BYTES = 32 << 10 };

bool vector_grow(void *items, size_t *capacity, size_t total, size_t item_size) {
    size_t bytes = ROUND_UP(MAX(total, 2 * *capacity) * item_size, FIRST_BYTES);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = memory_resize(memory, bytes);
    if (!memory) return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = bytes / item_size;
    return true;
}

void vector_free(void *items) {
    memory_unmap(items);
}

static void swap(uint64_t *a, uint64_t *b, size_t words) {
    for (size_t i = 0; i < words; i++) {
        uint64_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void sift_down(uint64_t *items, size_t at, size_t count, size_t words) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && items[(child + 1) * words] > items[child * words]) child++;
        if (items[at * words] >= items[child * words]) return;
        swap(items + at * words, items + child * words, words);
    }
}

void vector_sort(void *items, size_t count, size_t item_size) {
    size_t words = item_size / sizeof(uint64_t);
    for (size_t at = count / 2; at-- > 0;) sift_down(items, at, count, words);
    while (count > 1) {
        swap(items, (uint64_t *)items + --count * words, words);
        sift_down(items, 0, count, words);
    }
}
