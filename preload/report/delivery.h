// Takes a finished .leaks file to the user when there is no launcher: to a path, or to `leaksweep report`.
// With signals blocked, and on a roomy stack.
#pragma once

#include "dump/dump.h"

// The file appears whole or not at all. "%p" in the path stands for the pid if `expand`. Returns 0 or -errno.
long delivery_save(const struct dump *dump, const char *path, bool expand);

struct verdict {
    bool judged; // false if the command could not be run
    bool failed; // there are new leaks or misuses
    size_t new_bytes;
};

// Prints the report on stderr.
struct verdict delivery_print(const struct dump *dump);
