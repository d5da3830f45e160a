// What the processor has, and the kernel has turned on.
#pragma once

#include <stdbool.h>

enum machine_feature { FEATURE_WIDE_VECTORS = 2, FEATURE_PROTECTION_KEYS = 4 };

bool machine_has(enum machine_feature feature);
