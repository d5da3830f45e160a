// An ELF file, mapped. It holds no descriptor, so thousands may be open.
#pragma once

#include "symbols/process_root.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_file {
    Elf *elf;
    char *path;
    char *build_id; // in hex; "" if it has none
    struct stat status;
    // If it is a container's, this is where its path and all paths in it lead; or NULL. The module owns it.
    const struct process_root *root;
    GPtrArray *buffers; // that `elf` points into; freed with it
    int descriptor;     // -1, except after elf_file_reopen()
};

// NULL unless the path names a regular ELF file.
struct elf_file *elf_file_open(const char *path);
// Likewise, in `root` unless that is NULL.
struct elf_file *elf_file_open_in(const struct process_root *root, const char *path);
// Likewise, and NULL if the build id differs.
struct elf_file *elf_file_open_build(const struct process_root *root, const char *path, const char *build_id);
// Takes over the bytes, which come from g_malloc(). NULL unless they are an ELF file.
struct elf_file *elf_file_from_memory(void *bytes, size_t size, const char *path);
// For a file that was opened by way of /proc.
void elf_file_set_origin(struct elf_file *file, const struct process_root *root, const char *path);
void elf_file_close(struct elf_file *file);

// Maps the file again, and keeps the descriptor until it is dropped. NULL if the file is no longer at its
// path, or is a container's.
struct elf_file *elf_file_reopen(const struct elf_file *file);
// Makes that descriptor lead to another file or folder. What is read from `file` stays the same.
bool elf_file_redirect_descriptor(const struct elf_file *file, const char *path);
void elf_file_drop_descriptor(struct elf_file *file);

// Without links, if the file is still there. The caller frees it.
char *elf_file_real_path(const struct elf_file *file);

// Whether someone wrote into the file since it was mapped, which makes the mapping unsafe to read.
bool elf_file_was_overwritten(const struct elf_file *file);

// The first section of this type, or NULL. `file` may be NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, Elf64_Word type);
// Likewise by name, of those that have content.
Elf_Scn *elf_file_named_section(const struct elf_file *file, const char *name);
bool elf_file_has_dwarf(const struct elf_file *file);
// False for a separate debug file.
bool elf_file_has_code(const struct elf_file *file);

// The caller frees it.
char *elf_build_id_text(const uint8_t *bytes, size_t size);
