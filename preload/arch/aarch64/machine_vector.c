#include "arch_vector.h"

bool wide_vectors_exist(void) {
    return true;
}

ALWAYS_INLINE bytes16 within(uintptr_t at, bytes16 lowest, bytes16 spread) {
    return vcleq_u8(vsubq_u8(bytes16_load((const void *)at), lowest), spread);
}

size_t wide_find_pairs(const struct byte_pair_search *search, uintptr_t *from, uintptr_t end,
                       uintptr_t *places, size_t count) {
    const bytes16 lowest[] = {bytes16_repeat(search->lowest[0]), bytes16_repeat(search->lowest[1])};
    const bytes16 spread[] = {bytes16_repeat(search->spread[0]), bytes16_repeat(search->spread[1])};
    const size_t enough = search->enough, lead = search->lead;
    uintptr_t at = *from;
    for (; at + WIDE_PAIR_STEP <= end && count < enough; at += WIDE_PAIR_STEP) {
        bytes16 parts[WIDE_PAIR_STEP / sizeof(bytes16)];
#pragma GCC unroll 4
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            uintptr_t part = at + i * sizeof(bytes16);
            parts[i] = bytes16_weigh(
                vandq_u8(within(part - 1, lowest[0], spread[0]), within(part, lowest[1], spread[1])));
        }
        bytes16 sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
        for (uint64_t second_bytes = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
             second_bytes; second_bytes &= second_bytes - 1)
            places[count++] = at - lead + (uintptr_t)__builtin_ctzl(second_bytes);
    }
    *from = at;
    return count;
}

uintptr_t wide_find_zero_tail(uintptr_t start, uintptr_t end) {
    for (; end > start; end -= WIDE_ZERO_STEP) {
        const bytes16 *step = (const bytes16 *)(end - WIDE_ZERO_STEP);
        bytes16 any = step[0];
#pragma GCC unroll 16
        for (size_t i = 1; i < WIDE_ZERO_STEP / sizeof any; i++) any = vorrq_u8(any, step[i]);
        if (vmaxvq_u32(vreinterpretq_u32_u8(any))) break;
    }
    return end;
}
