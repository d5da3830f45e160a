// A growing array in the library's own memory. All zeros is an empty one.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define VECTOR(type)                                                                                         \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

// Each of these is false if memory is short, and then changes nothing.
#define VECTOR_RESERVE(vector, total)                                                                        \
    ((total) <= (vector)->capacity ||                                                                        \
     vector_grow(&(vector)->items, &(vector)->capacity, total, sizeof *(vector)->items))
#define VECTOR_PUSH(vector, ...)                                                                             \
    (VECTOR_RESERVE(vector, (vector)->count + 1) &&                                                          \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

#define VECTOR_FREE(vector) (vector_free((vector)->items), *(vector) = (__typeof__(*(vector))){0})
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `item`
#define VECTOR_EACH(item, vector)                                                                            \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                               \
         (size_t)(item - (vector)->items) < (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

// New items are zero.
bool vector_grow(void *items, size_t *capacity, size_t total, size_t item_size);
void vector_free(void *items);

// Sorts items that begin with a 64-bit key. qsort would call malloc.
#define VECTOR_SORT(vector) vector_sort((vector)->items, (vector)->count, sizeof *(vector)->items)
void vector_sort(void *items, size_t count, size_t item_size);
