#include "libc/image.h"

#include "libc/module_list.h"
#include "os/syscall.h"
#include "prelude/compiler.h"
#include "procfs/self.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static bool read_header(uintptr_t address, struct image *image) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)address;
    if (!address || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
    image->segments = (const ElfW(Phdr) *)(address + header->e_phoff);
    image->segment_count = header->e_phnum;
    uintptr_t last = (uintptr_t)(image->segments + image->segment_count) - 1;
    return last - address < PAGE_BYTES_MIN || memory_is_readable(last);
}

bool image_is_program(const struct image *image) {
    return !image->map->l_name[0];
}

static bool read_segments(struct image *image, uintptr_t start) {
    if (image_is_program(image)) {
        image->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        image->segment_count = getauxval(AT_PHNUM);
        return true;
    }
    // Of a module that the kernel mapped with gaps, the loader reports only one segment.
    uintptr_t bias = image->map->l_addr;
    return (!module_list_is_searched() && read_header(start, image)) ||
           (memory_is_readable(bias) && read_header(bias, image));
}

bool image_find(uintptr_t address, struct image *image) {
    uintptr_t start = 0;
    image->map = module_list_find(address, &start);
    return image->map && read_segments(image, start) &&
           (!module_list_is_searched() || !range_is_empty(image_segment_at(image, address)));
}

static struct range range_of(const struct image *image, const ElfW(Phdr) * segment) {
    uintptr_t start = image->map->l_addr + segment->p_vaddr;
    return (struct range){start, start + segment->p_memsz};
}

struct range image_segment(const struct image *image, uint32_t type) {
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == type) return range_of(image, &image->segments[i]);
    return (struct range){0, 0};
}

static const ElfW(Phdr) * readable_segment_at(const struct image *image, uintptr_t address) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            range_contains(range_of(image, segment), address))
            return segment;
    }
    return NULL;
}

struct range image_segment_at(const struct image *image, uintptr_t address) {
    const ElfW(Phdr) *segment = readable_segment_at(image, address);
    return segment ? range_of(image, segment) : (struct range){0, 0};
}

int image_protection_at(const struct image *image, uintptr_t address) {
    const ElfW(Phdr) *segment = readable_segment_at(image, address);
    ElfW(Word) flags = segment ? segment->p_flags : 0;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

struct range image_loader_code(void) {
    struct image image;
    return image_find(_r_debug.r_brk, &image) ? image_segment_at(&image, _r_debug.r_brk)
                                              : (struct range){0, 0};
}

static struct range find_note(struct range notes, uintptr_t alignment, const char *owner, uint32_t type) {
    for (uintptr_t at = notes.start; at + sizeof(ElfW(Nhdr)) <= notes.end;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        uintptr_t content = ROUND_UP(at + sizeof *note + note->n_namesz, alignment);
        if (content + note->n_descsz > notes.end) break;
        if (note->n_type == type && note->n_namesz > strlen(owner) &&
            // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it supposes a segment at address 0
            strcmp((const char *)(note + 1), owner) == 0)
            return (struct range){content, content + note->n_descsz};
        at = ROUND_UP(content + note->n_descsz, alignment);
    }
    return (struct range){0};
}

struct range image_note(const struct image *image, const char *owner, uint32_t type) {
    struct range found = {0};
    for (size_t i = 0; i < image->segment_count && !found.start; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        struct range notes = range_of(image, segment);
        if (segment->p_type == PT_NOTE && notes.start &&
            notes.end <= image_segment_at(image, notes.start).end)
            found = find_note(notes, segment->p_align == 8 ? 8 : 4, owner, type);
    }
    return found;
}

struct leaks_module image_identity(const struct image *image) {
    struct range id = image_note(image, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    struct leaks_module identity = {.build_id_size = (uint32_t)MIN(range_length(id), LEAKS_BUILD_ID_MAX)};
    if (id.start) memcpy(identity.build_id, (const void *)id.start, identity.build_id_size);
    return identity;
}

// The kernel knows which file it mapped, wherever the working directory has moved since.
static bool read_mapped_path(const struct image *image, char path[PATH_MAX]) {
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type != PT_LOAD) continue;
        struct range range = range_of(image, &image->segments[i]);
        range = (struct range){ROUND_DOWN(range.start, PAGE_BYTES), ROUND_UP(range.end, PAGE_BYTES)};
        if (self_mapped_path(range, path)) return true;
    }
    return false;
}

void image_path(const struct image *image, char path[PATH_MAX]) {
    const char *name = image->map->l_name;
    if ((name[0] != '/' || strncmp(name, "/proc/", strlen("/proc/")) == 0) && read_mapped_path(image, path))
        return;
    if (image_is_program(image)) {
        if (self_executable_path(path)) return;
        name = (const char *)getauxval(AT_EXECFN);
    }
    size_t length = strnlen(name, PATH_MAX - 1);
    long prefix = 0;
    if (name[0] != '/' && strchr(name, '/')) prefix = SYSCALL(getcwd, path, PATH_MAX - 1 - length);
    if (prefix > 0) path[prefix - 1] = '/';
    *(char *)mempcpy(path + MAX(prefix, 0), name, length) = '\0';
}
