#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

char *elf_build_id_text(const uint8_t *bytes, size_t size) {
    char *text = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < size; i++) g_snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

// Ends `elf` if it is no ELF file.
static struct elf_file *wrap(Elf *elf, const char *path) {
    if (elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        return NULL;
    }
    const void *build_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &build_id);
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){elf, g_strdup(path), elf_build_id_text(build_id, (size_t)MAX(size, 0)),
                              .buffers = g_ptr_array_new_with_free_func(g_free), .descriptor = -1};
    return file;
}

// All of the file is mapped or read, so libelf has no more use for the descriptor.
static struct elf_file *open_with_descriptor(const char *path) {
    // The path may come from a file that someone sent, and merely opening a device can have effects.
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return NULL;
    elf_version(EV_CURRENT);
    struct elf_file *file = wrap(elf_begin(fd, ELF_C_READ_MMAP, NULL), path);
    if (!file || !elf_rawfile(file->elf, NULL)) {
        elf_file_close(file);
        close(fd);
        return NULL;
    }
    file->status = status;
    file->descriptor = fd;
    return file;
}

void elf_file_drop_descriptor(struct elf_file *file) {
    if (file->descriptor < 0) return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->descriptor);
    file->descriptor = -1;
}

struct elf_file *elf_file_open(const char *path) {
    struct elf_file *file = open_with_descriptor(path);
    if (file) elf_file_drop_descriptor(file);
    return file;
}

struct elf_file *elf_file_open_in(const struct process_root *root, const char *path) {
    if (!root) return elf_file_open(path);
    int place = process_root_find(root, path);
    if (place < 0) return NULL;
    g_autofree char *through = process_root_path_through(place);
    struct elf_file *file = elf_file_open(through);
    close(place);
    if (file) elf_file_set_origin(file, root, path);
    return file;
}

void elf_file_set_origin(struct elf_file *file, const struct process_root *root, const char *path) {
    g_free(file->path);
    file->path = g_strdup(path);
    file->root = root;
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct elf_file *elf_file_reopen(const struct elf_file *file) {
    struct elf_file *again = file->root ? NULL : open_with_descriptor(file->path);
    if (again && !is_same_inode(&again->status, &file->status)) g_clear_pointer(&again, elf_file_close);
    return again;
}

bool elf_file_redirect_descriptor(const struct elf_file *file, const char *path) {
    int place = open(path, O_PATH | O_CLOEXEC);
    if (place < 0) return false;
    bool done = dup3(place, file->descriptor, O_CLOEXEC) >= 0;
    close(place);
    return done;
}

struct elf_file *elf_file_from_memory(void *bytes, size_t size, const char *path) {
    struct elf_file *file = wrap(elf_memory(bytes, size), path);
    if (file)
        g_ptr_array_add(file->buffers, bytes);
    else
        g_free(bytes);
    return file;
}

struct elf_file *elf_file_open_build(const struct process_root *root, const char *path,
                                     const char *build_id) {
    struct elf_file *file = elf_file_open_in(root, path);
    if (file && strcmp(file->build_id, build_id) != 0) g_clear_pointer(&file, elf_file_close);
    return file;
}

void elf_file_close(struct elf_file *file) {
    if (!file) return;
    elf_file_drop_descriptor(file);
    elf_end(file->elf);
    g_ptr_array_unref(file->buffers);
    g_free(file->path);
    g_free(file->build_id);
    g_free(file);
}

char *elf_file_real_path(const struct elf_file *file) {
    char *real = file->root ? NULL : realpath(file->path, NULL);
    char *path = g_strdup(real ? real : file->path);
    free(real);
    return path;
}

bool elf_file_was_overwritten(const struct elf_file *file) {
    const struct stat *then = &file->status;
    struct stat now;
    int place = file->root ? process_root_find(file->root, file->path) : open(file->path, O_PATH | O_CLOEXEC);
    if (place < 0) return false;
    bool is_known = fstat(place, &now) == 0;
    close(place);
    return is_known && is_same_inode(&now, then) &&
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

Elf_Scn *elf_file_named_section(const struct elf_file *file, const char *name) {
    return find_section(file, SHT_PROGBITS, name);
}

bool elf_file_has_dwarf(const struct elf_file *file) {
    return elf_file_named_section(file, ".debug_info") || elf_file_named_section(file, ".zdebug_info");
}

bool elf_file_has_code(const struct elf_file *file) {
    return elf_file_named_section(file, ".text");
}
