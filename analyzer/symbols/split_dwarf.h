// With -gsplit-dwarf a binary keeps its lines, and a skeleton of each unit. The functions are in a .dwo file
// for each unit, or in one .dwp file. libdw opens those itself, and does not tell why it could not.
#pragma once

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

// False if the file cannot have split units.
bool split_dwarf_is_possible(const struct elf_file *file);

// The real path that libdw should take for that of `file`: it adds ".dwp" to it, and starts relative names
// from its folder. `binary` may be NULL. The caller frees it.
char *split_dwarf_anchor(Dwarf *dwarf, const struct elf_file *file, const struct elf_file *binary);

bool split_dwarf_is_skeleton(Dwarf_Die *unit);

// Finds the full unit. If it cannot, `*fault` gets a phrase that says why, which the caller frees.
bool split_dwarf_find_unit(Dwarf_Die *skeleton, const char *anchor, Dwarf_Die *unit, char **fault);
