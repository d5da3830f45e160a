// Comparing many bytes at once. The 16-byte forms work on every processor; the wide ones may need more.
#pragma once

#include "prelude/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It defines bytes16.
#include "machine_vector.h"

ALWAYS_INLINE bytes16 bytes16_repeat(uint8_t byte);
// From a multiple of 16.
ALWAYS_INLINE bytes16 bytes16_load(const void *address);
// A bit for each byte that is the same in both.
ALWAYS_INLINE unsigned bytes16_equal(bytes16 a, bytes16 b);
// A bit for each byte that lies in [lowest, lowest + spread].
ALWAYS_INLINE unsigned bytes16_within(bytes16 bytes, bytes16 lowest, bytes16 spread);

// Takes the low 16 bits off a word, and returns them.
ALWAYS_INLINE size_t word_take_low16(uint64_t *word);

// ---- Only if wide_vectors_exist() ----

bool wide_vectors_exist(void);

enum { WIDE_PAIR_STEP = 64, WIDE_ZERO_STEP = 256 };

// Two bytes in a row, each within its own bounds.
struct byte_pair_search {
    const uint8_t *lowest, *spread; // of the first byte and of the second
    size_t lead;                    // a place is listed so many bytes before its second byte
    size_t enough;                  // places, after which the search stops
};

// Adds to the `count` places those whose second byte lies from *from on, a step at a time, and moves *from.
// It may write up to a step's worth of places beyond `enough`. Returns how many there are then.
size_t wide_find_pairs(const struct byte_pair_search *search, uintptr_t *from, uintptr_t end,
                       uintptr_t *places, size_t count);

// Where the zeros at the end of the range begin, or a little later. Both ends are whole steps.
uintptr_t wide_find_zero_tail(uintptr_t start, uintptr_t end);
