// What the processor can do beyond the baseline that the library is compiled for.
#pragma once

#include <stdbool.h>

// For a function that is called only if processor_has_avx2().
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

bool processor_has_avx2(void);
