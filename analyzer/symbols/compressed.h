// Unpacks debug data: compressed DWARF sections, and MiniDebugInfo. A small file can claim to hold any
// amount, so there is a limit. On failure `*fault` gets a phrase such as "an unreadable .debug_info section",
// which the caller frees.
#pragma once

#include "symbols/elf_file.h"

// Whether the compressed sections together stay within the limit.
bool compressed_check_size(const struct elf_file *file, char **fault);

// Checks that, and unpacks the sections that functions and lines come from, in the file's own Elf.
bool compressed_unpack_dwarf(struct elf_file *file, char **fault);

// The file inside .gnu_debugdata, with the symbols that .dynsym lacks. NULL and no fault if there is none.
struct elf_file *compressed_mini_debug_info(const struct elf_file *binary, char **fault);
