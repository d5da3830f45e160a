// Lines and inlined functions from DWARF. libdw's own look-ups need .debug_aranges, which clang leaves out,
// and miss functions in LTO and Rust output. So this indexes the units, then the functions of a unit that is
// asked about, then the inlined calls of a function that is asked about.
#pragma once

#include "symbols/finder.h"

#include <glib.h>

// Any string may be NULL.
struct source_place {
    const char *name;
    const char *linkage_name;
    const char *qualified_name; // "app::Pool::grow", for inlined C++ that has no linkage name
    const char *file;
    const char *folder; // that a relative `file` starts from
    uint32_t line;
    bool returns_no_pointer;
};

struct debug_info;

// NULL if the file has no DWARF. The file must outlive it. `binary` is as for dwarf_file_open().
struct debug_info *debug_info_open(struct elf_file *file, const struct elf_file *binary,
                                   struct finder *finder);
void debug_info_close(struct debug_info *info);

// Appends a struct source_place for each function at the address, innermost first; perhaps none.
void debug_info_find(struct debug_info *info, uint64_t address, GArray *places);

// The first thing that could not be read so far, as a phrase that follows "has"; or NULL.
const char *debug_info_fault(const struct debug_info *info);
