// The functions that a program may define to steer a check, as it would for LeakSanitizer.
#pragma once

#include <stdbool.h>

struct hooks {
    int (*is_turned_off)(void);
    const char *(*default_suppressions)(void);
};

// A program that was not linked against the library does not export them, so this also reads its symbol
// table. That takes time: it is for when something is lost. Needs a descriptor; calls none of the program.
struct hooks hooks_find(void);
