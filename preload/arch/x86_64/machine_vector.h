// For arch_vector.h alone.
#pragma once

#include <emmintrin.h>

typedef __m128i bytes16;

ALWAYS_INLINE bytes16 bytes16_repeat(uint8_t byte) {
    return _mm_set1_epi8((char)byte);
}

ALWAYS_INLINE bytes16 bytes16_load(const void *address) {
    return _mm_load_si128((const __m128i *)address);
}

ALWAYS_INLINE unsigned bytes16_equal(bytes16 a, bytes16 b) {
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(a, b));
}

ALWAYS_INLINE unsigned bytes16_within(bytes16 bytes, bytes16 lowest, bytes16 spread) {
    bytes16 above = _mm_sub_epi8(bytes, lowest);
    return bytes16_equal(_mm_min_epu8(above, spread), above);
}

// From the same in C, gcc makes three instructions.
ALWAYS_INLINE size_t word_take_low16(uint64_t *word) {
    size_t low;
    uint64_t rest = *word;
    __asm__("movzwl %w0, %k1; shr $16, %0" : "+r"(rest), "=r"(low) : : "cc");
    *word = rest;
    return low;
}
