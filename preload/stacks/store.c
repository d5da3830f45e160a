#include "stacks/store.h"

#include "os/memory.h"
#include "os/syscall.h"
#include "prelude/compiler.h"

#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, SMALL_BYTES = PAGE_BYTES_MIN / 2, SHARED_BYTES = 64 << 10 };

static struct range unused;

void *store_take(size_t size) {
    if (size > SMALL_BYTES) return memory_map(size);
    size = ROUND_UP(size, LINE_BYTES);
    if (unused.end - unused.start < size) {
        uintptr_t start = (uintptr_t)memory_map(SHARED_BYTES);
        if (!start) return NULL;
        unused = (struct range){start, start + SHARED_BYTES};
    }
    unused.start += size;
    return (void *)(unused.start - size);
}

void store_populate(void *start, size_t size) {
    if (size > SMALL_BYTES) SYSCALL(madvise, start, size, MADV_POPULATE_WRITE);
}

void store_retire(void *start, size_t size) {
    if (size > SMALL_BYTES) SYSCALL(madvise, start, size, MADV_DONTNEED);
}

bool store_grow(void *items, size_t *capacity, size_t total, size_t item_size) {
    if (*capacity * item_size > SMALL_BYTES) return vector_grow(items, capacity, total, item_size);
    void *old, *grown = NULL;
    size_t room = 0;
    if (total * item_size <= SMALL_BYTES) {
        room = MIN(8 * total, SMALL_BYTES / item_size);
        grown = store_take(room * item_size);
    } else {
        vector_grow((void *)&grown, &room, total, item_size);
    }
    if (!grown) return false;
    memcpy((void *)&old, items, sizeof old);
    if (old) memcpy(grown, old, *capacity * item_size);
    memcpy(items, (void *)&grown, sizeof grown);
    *capacity = room;
    return true;
}
