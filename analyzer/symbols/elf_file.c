#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

char *elf_build_id_text(const uint8_t *bytes, size_t size) {
    char *text = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < size; i++) g_snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

struct elf_file *elf_file_open(const char *path) {
    // The path may come from a file that someone sent, and merely opening a device can have effects.
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool usable = elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (!usable) {
        elf_end(elf);
        return NULL;
    }
    const void *build_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &build_id);
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){elf, g_strdup(path), elf_build_id_text(build_id, (size_t)MAX(size, 0)), status};
    return file;
}

struct elf_file *elf_file_open_build(const char *path, const char *build_id) {
    struct elf_file *file = elf_file_open(path);
    if (file && strcmp(file->build_id, build_id) != 0) g_clear_pointer(&file, elf_file_close);
    return file;
}

void elf_file_close(struct elf_file *file) {
    if (!file) return;
    elf_end(file->elf);
    g_free(file->path);
    g_free(file->build_id);
    g_free(file);
}

bool elf_file_was_overwritten(const struct elf_file *file) {
    const struct stat *then = &file->status;
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

// Any name will do if `name` is NULL.
static Elf_Scn *find_section(const struct elf_file *file, Elf64_Word type, const char *name) {
    size_t names = 0;
    if (!file || elf_getshdrstrndx(file->elf, &names) != 0) return NULL;
    for (Elf_Scn *section = elf_nextscn(file->elf, NULL); section;
         section = elf_nextscn(file->elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type &&
            (!name || g_strcmp0(elf_strptr(file->elf, names, header.sh_name), name) == 0))
            return section;
    }
    return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, Elf64_Word type) {
    return find_section(file, type, NULL);
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    return find_section(file, SHT_PROGBITS, ".debug_info") ||
           find_section(file, SHT_PROGBITS, ".zdebug_info");
}

bool elf_file_has_code(const struct elf_file *file) {
    return find_section(file, SHT_PROGBITS, ".text");
}
