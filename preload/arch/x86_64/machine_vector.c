#include "arch_vector.h"
#include "machine_features.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

enum { READ_AHEAD_BYTES = 1024 };

bool wide_vectors_exist(void) {
    return machine_has(FEATURE_WIDE_VECTORS);
}

ALWAYS_INLINE AVX2 __m256i within(uintptr_t at, __m256i lowest, __m256i spread) {
    __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)at), lowest);
    return _mm256_cmpeq_epi8(_mm256_min_epu8(above, spread), above);
}

AVX2 size_t wide_find_pairs(const struct byte_pair_search *search, uintptr_t *from, uintptr_t end,
                            uintptr_t *places, size_t count) {
    enum { HALF = WIDE_PAIR_STEP / 2, USUAL_MOST = WIDE_PAIR_STEP / sizeof(uintptr_t) };
    const __m256i lowest[] = {_mm256_set1_epi8((char)search->lowest[0]),
                              _mm256_set1_epi8((char)search->lowest[1])};
    const __m256i spread[] = {_mm256_set1_epi8((char)search->spread[0]),
                              _mm256_set1_epi8((char)search->spread[1])};
    const size_t enough = search->enough, lead = search->lead;
    uintptr_t at = *from;
    for (; at + WIDE_PAIR_STEP <= end && count < enough; at += WIDE_PAIR_STEP) {
        __builtin_prefetch((const void *)(at + READ_AHEAD_BYTES));
        uint64_t second_bytes = 0;
#pragma GCC unroll 2
        for (unsigned half = 0; half < WIDE_PAIR_STEP; half += HALF) {
            __m256i both = _mm256_and_si256(within(at + half - 1, lowest[0], spread[0]),
                                            within(at + half, lowest[1], spread[1]));
            second_bytes |= (uint64_t)(uint32_t)_mm256_movemask_epi8(both) << half;
        }
        // Writing places that will be overwritten is cheaper than a branch for each that is there.
        uintptr_t *place = places + count;
        count += (size_t)__builtin_popcountl(second_bytes);
        while (second_bytes) {
#pragma GCC unroll 8
            for (size_t i = 0; i < USUAL_MOST; i++, second_bytes &= second_bytes - 1)
                *place++ = at - lead + _tzcnt_u64(second_bytes);
        }
    }
    *from = at;
    return count;
}

AVX2 uintptr_t wide_find_zero_tail(uintptr_t start, uintptr_t end) {
    for (; end > start; end -= WIDE_ZERO_STEP) {
        const __m256i *step = (const __m256i *)(end - WIDE_ZERO_STEP);
        __m256i any = step[0];
#pragma GCC unroll 8
        for (size_t i = 1; i < WIDE_ZERO_STEP / sizeof any; i++) any = _mm256_or_si256(any, step[i]);
        if (!_mm256_testz_si256(any, any)) break;
    }
    return end;
}
