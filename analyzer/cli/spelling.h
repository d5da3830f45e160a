// Finds the right name that is nearest to a mistyped one.
#pragma once

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *nearest; // of those considered so far; at first NULL
    size_t distance;
};

void spelling_consider(struct spelling *spelling, const char *name);
