// The names of functions and source files as frames give them, each worked out and stored once.
// All results live as long as the table.
#pragma once

#include <stdbool.h>

struct names;

struct name {
    const char *symbol;    // without a version, or a suffix that the compiler gave to a copy
    const char *demangled; // the same as `symbol` if that is not mangled
};

struct names *names_new(void);
void names_free(struct names *names);

struct name names_of_symbol(struct names *names, const char *raw);
// Joined, and without "." and "..". `folder` may be NULL.
const char *names_source_path(struct names *names, const char *folder, const char *file);
// The end of `path`, if that is under the working directory.
const char *names_shorten_path(const struct names *names, const char *path);

bool name_is_mangled(const char *name);
