#include "machine_features.h"

#include <cpuid.h>

enum { FEATURES_KNOWN = 1, BASIC_LEAF = 1, EXTENDED_LEAF = 7, SSE_AND_AVX_STATE = 6 };

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

// Every processor with AVX has the extended leaf.
static unsigned find_features(void) {
    unsigned basic, extended, more_extended, state, unused[3];
    __cpuid(BASIC_LEAF, unused[0], unused[1], basic, unused[2]);
    if (!has_all(basic, bit_OSXSAVE | bit_AVX | bit_POPCNT)) return 0;
    __cpuid_count(EXTENDED_LEAF, 0, unused[0], extended, more_extended, unused[1]);
    __asm__("xgetbv" : "=a"(state) : "c"(0) : "rdx");
    return (has_all(extended, bit_AVX2 | bit_BMI) && has_all(state, SSE_AND_AVX_STATE) ? FEATURE_WIDE_VECTORS
                                                                                       : 0U) |
           (has_all(more_extended, bit_OSPKE) ? FEATURE_PROTECTION_KEYS : 0U);
}

// CPUID is slow under a hypervisor, and libc shares its own answers only from 2.33 on.
bool machine_has(enum machine_feature feature) {
    static _Atomic unsigned features;
    if (!features) features = FEATURES_KNOWN | find_features();
    return features & feature;
}
