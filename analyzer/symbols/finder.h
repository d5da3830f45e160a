// Finds binaries and debug files: in the system's places, in a binary's own root, under --debug-dir, and from
// debuginfod if DEBUGINFOD_URLS is set. Whatever it returns is of the right build.
#pragma once

#include "symbols/elf_file.h"

struct finder;

struct finder *finder_new(char *const *debug_dirs);
void finder_free(struct finder *finder);

// A copy of a binary that is no longer at its path. Asks no server.
struct elf_file *finder_binary(struct finder *finder, const char *build_id);

// A file with the DWARF of a binary, or else with its full symbol table. `binary` may be NULL.
struct elf_file *finder_debug_file(struct finder *finder, const char *build_id, const struct elf_file *binary,
                                   bool may_download);

// The file into which dwz moved what several debug files share. `owner` refers to it by `link`.
struct elf_file *finder_shared_dwarf(struct finder *finder, const char *build_id, const char *link,
                                     const struct elf_file *owner);
