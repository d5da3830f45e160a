#include "os/processor.h"

#include <sys/platform/x86.h>

bool processor_has_avx2(void) {
    static _Atomic int known;
    if (!known)
        known = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(POPCNT) ? 1 : -1;
    return known > 0;
}
