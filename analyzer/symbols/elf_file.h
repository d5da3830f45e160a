// An ELF file, mapped. It holds no descriptor, so thousands may be open.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_file {
    Elf *elf;
    char *path;
    char *build_id; // in hex; "" if it has none
    struct stat status;
};

// NULL unless the path names a regular ELF file.
struct elf_file *elf_file_open(const char *path);
// Likewise, and NULL if the build id differs.
struct elf_file *elf_file_open_build(const char *path, const char *build_id);
void elf_file_close(struct elf_file *file);

// Whether someone wrote into the file since it was mapped, which makes the mapping unsafe to read.
bool elf_file_was_overwritten(const struct elf_file *file);

// The first section of this type, or NULL. `file` may be NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, Elf64_Word type);
bool elf_file_has_dwarf(const struct elf_file *file);
// False for a separate debug file.
bool elf_file_has_code(const struct elf_file *file);

// The caller frees it.
char *elf_build_id_text(const uint8_t *bytes, size_t size);
