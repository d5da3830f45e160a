// Hands a file's DWARF to libdw: unpacked, joined with what dwz moved out of it, and set up so that libdw
// finds its split units.
#pragma once

#include "symbols/finder.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf; // NULL if it could not be read
    char *anchor; // see split_dwarf_anchor(); NULL for a container's file
    char *fault;  // the first thing that could not be read, as a phrase that follows "has"; or NULL
    // Private.
    struct elf_file *reopened;
    struct elf_file *shared_file;
    Dwarf *shared;
};

// `file` must outlive `self`. `binary` is the file with the code: the same, another, or NULL.
void dwarf_file_open(struct dwarf_file *self, struct elf_file *file, const struct elf_file *binary,
                     struct finder *finder);
void dwarf_file_close(struct dwarf_file *self);
