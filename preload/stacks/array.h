// Arrays that grow in the library's own memory.
#pragma once

#include "os/compiler.h"
#include "os/memory.h"
#include "os/syscall.h"

#include <sys/mman.h>

// It moves as it grows, so it is read under the lock.
#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

// Makes room for `more` items, which are zero at first. False if memory is short.
#define ARRAY_RESERVE(array, more)                                                                           \
    (LIKELY((array).count + (more) <= (array).capacity) ||                                                   \
     ((array).items =                                                                                        \
          array_grow((array).items, &(array).capacity, (array).count + (more), sizeof *(array).items),       \
      (array).count + (more) <= (array).capacity))

static inline void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t bytes = ROUND_UP(2 * needed * item_size, 4 * PAGE_BYTES);
    void *grown = memory_resize(items, bytes);
    if (!grown) return items;
    *capacity = bytes / item_size;
    return grown;
}

// Gives back the memory of a table that readers without the lock may still be in. They will see zeros.
static inline void array_retire(void *start, size_t size) {
    SYSCALL(madvise, start, size, MADV_DONTNEED);
}
