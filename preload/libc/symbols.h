// Reads and changes the symbols of loaded modules, without the loader and its lock.
#pragma once

#include "libc/image.h"

// What the module itself exports under the name: that version, or its default one if `version` is NULL.
// NULL if there is none.
ElfW(Sym) * symbols_find_export(const struct link_map *map, const char *name, const char *version);
// False if it has only the old kind of hash table, in which that finds nothing.
bool symbols_can_be_searched(const struct link_map *map);
// As the module is known to others, or "".
const char *symbols_module_name(const struct link_map *map);
// What symbols_find_export() finds, as the address of a function.
void *symbols_find_function(const struct link_map *map, const char *name, const char *version);

struct import {
    const char *name;
    void (*replacement)(void);
};
// Makes the module's exports of those names lead to the replacements, for all look-ups from now on. Returns
// the read-only segment that has them.
struct range symbols_redirect_exports(const struct image *image, const struct import *imports, size_t count);
// Points the module's imports of those names at them.
void symbols_redirect_imports(const struct image *image, const struct import *imports, size_t count);

// True if the module imports a name that passes the test, and that `from` exports.
bool symbols_imports_any(const struct link_map *map, const struct link_map *from, bool (*test)(const char *));
