// For arch_vector.h alone.
#pragma once

#include <arm_neon.h>

typedef uint8x16_t bytes16;

// No instruction makes a bit of each byte. So each byte keeps a different bit, and neighbours are added up.
ALWAYS_INLINE bytes16 bytes16_weigh(bytes16 all_or_none) {
    return vandq_u8(all_or_none, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201U)));
}

ALWAYS_INLINE unsigned bytes16_bits(bytes16 all_or_none) {
    bytes16 sums = bytes16_weigh(all_or_none);
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u16(vreinterpretq_u16_u8(vpaddq_u8(sums, sums)), 0);
}

ALWAYS_INLINE bytes16 bytes16_repeat(uint8_t byte) {
    return vdupq_n_u8(byte);
}

ALWAYS_INLINE bytes16 bytes16_load(const void *address) {
    return vld1q_u8(address);
}

ALWAYS_INLINE unsigned bytes16_equal(bytes16 a, bytes16 b) {
    return bytes16_bits(vceqq_u8(a, b));
}

ALWAYS_INLINE unsigned bytes16_within(bytes16 bytes, bytes16 lowest, bytes16 spread) {
    return bytes16_bits(vcleq_u8(vsubq_u8(bytes, lowest), spread));
}

ALWAYS_INLINE size_t word_take_low16(uint64_t *word) {
    size_t low = (uint16_t)*word;
    *word >>= 16;
    return low;
}
