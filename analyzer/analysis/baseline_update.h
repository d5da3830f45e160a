// --update-baseline: the baseline that a result calls for.
#pragma once

#include "analysis/result.h"

struct baseline_update {
    unsigned entries, added, removed; // leaks
    unsigned unchecked;               // programs that it lists
    bool leaves_unchecked;            // some process was not checked, and is not listed
};

// Writes the judge's baseline anew, whole or not at all, and says what changed in `update`.
bool baseline_update_write(const struct result *result, struct baseline_update *update, GError **error);
