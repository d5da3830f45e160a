#include "stacks/image.h"

#include "base/text.h"
#include "os/compiler.h"
#include "os/syscall.h"
#include "stacks/readable.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static bool read_header(uintptr_t address, struct image *image) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)address;
    if (!address || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
    image->segments = (const ElfW(Phdr) *)(address + header->e_phoff);
    image->segment_count = header->e_phnum;
    uintptr_t last = (uintptr_t)(image->segments + image->segment_count) - 1;
    return last - address < PAGE_BYTES || readable_probe(last);
}

bool image_is_program(const struct image *image) {
    return !image->map->l_name[0];
}

bool image_find(uintptr_t address, struct image *image) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map) return false;
    image->map = found.dlfo_link_map;
    if (image_is_program(image)) {
        image->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        image->segment_count = getauxval(AT_PHNUM);
        return true;
    }
    // Of a module that the kernel mapped with gaps, the loader reports only one segment.
    uintptr_t bias = image->map->l_addr;
    return read_header((uintptr_t)found.dlfo_map_start, image) ||
           (readable_probe(bias) && read_header(bias, image));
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

struct range image_segment_at(const struct image *image, uintptr_t address) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        struct range range = range_of(image, segment);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && range_contains(range, address))
            return range;
    }
    return (struct range){0, 0};
}

struct range image_loader_code(void) {
    struct image image;
    return image_find(_r_debug.r_brk, &image) ? image_segment_at(&image, _r_debug.r_brk)
                                              : (struct range){0, 0};
}

static void find_build_id(struct range notes, uintptr_t alignment, struct leaks_module *identity) {
    for (uintptr_t at = notes.start; at + sizeof(ElfW(Nhdr)) <= notes.end;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        uintptr_t content = ROUND_UP(at + sizeof *note + note->n_namesz, alignment);
        if (content + note->n_descsz > notes.end) return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it supposes a segment at address 0
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            identity->build_id_size = MIN(note->n_descsz, (uint32_t)LEAKS_BUILD_ID_MAX);
            memcpy(identity->build_id, (const void *)content, identity->build_id_size);
        }
        at = ROUND_UP(content + note->n_descsz, alignment);
    }
}

struct leaks_module image_identity(const struct image *image) {
    struct leaks_module identity = {0};
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        struct range notes = range_of(image, segment);
        if (segment->p_type == PT_NOTE && notes.start &&
            notes.end <= image_segment_at(image, notes.start).end)
            find_build_id(notes, segment->p_align == 8 ? 8 : 4, &identity);
    }
    return identity;
}

static bool read_link(const char *link, char path[PATH_MAX]) {
    static const char deleted[] = " (deleted)";
    long length = SYSCALL(readlink, link, path, PATH_MAX - 1);
    if (length <= 0) return false;
    path[length] = '\0';
    long kept = length - (long)strlen(deleted);
    if (kept > 0 && strcmp(path + kept, deleted) == 0) path[kept] = '\0';
    return true;
}

// Without leading zeros, as /proc wants it.
static const char *in_hex(char text[static 24], uintptr_t value) {
    text_format(text, 24, "%lx", value);
    while (*text == '0') text++;
    return text;
}

// The kernel knows which file it mapped, wherever the working directory has moved since.
static bool read_mapped_path(const struct image *image, char path[PATH_MAX]) {
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type != PT_LOAD) continue;
        struct range range = range_of(image, &image->segments[i]);
        char start[24], end[24], link[64];
        text_format(link, sizeof link, "/proc/self/map_files/%s-%s",
                    in_hex(start, ROUND_DOWN(range.start, PAGE_BYTES)),
                    in_hex(end, ROUND_UP(range.end, PAGE_BYTES)));
        if (read_link(link, path)) return true;
    }
    return false;
}

void image_path(const struct image *image, char path[PATH_MAX]) {
    const char *name = image->map->l_name;
    if ((name[0] != '/' || strncmp(name, "/proc/", strlen("/proc/")) == 0) && read_mapped_path(image, path))
        return;
    if (image_is_program(image)) {
        if (read_link("/proc/thread-self/exe", path)) return;
        name = (const char *)getauxval(AT_EXECFN);
    }
    size_t length = strnlen(name, PATH_MAX - 1);
    long prefix = 0;
    if (name[0] != '/' && strchr(name, '/')) prefix = SYSCALL(getcwd, path, PATH_MAX - 1 - length);
    if (prefix > 0) path[prefix - 1] = '/';
    *(char *)mempcpy(path + MAX(prefix, 0), name, length) = '\0';
}

static uintptr_t dynamic_value(const struct image *image, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = image->map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

// The loader adds the bias to these entries only if it can write to them.
static const void *dynamic_table(const struct image *image, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(image, tag);
    return (const void *)(value < image->map->l_addr ? value + image->map->l_addr : value);
}

static void write_slot(const struct image *image, uintptr_t slot, void (*function)(void)) {
    struct range sealed = image_segment(image, PT_GNU_RELRO);
    uintptr_t page = ROUND_DOWN(slot, PAGE_BYTES);
    bool read_only = slot >= sealed.start && page + PAGE_BYTES <= sealed.end;
    if (read_only && SYSCALL(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0) return;
    *(void (**)(void))slot = function;
    if (read_only) SYSCALL(mprotect, page, PAGE_BYTES, PROT_READ);
}

void image_redirect(const struct image *image, const struct import *imports, size_t count) {
    static const struct {
        ElfW(Sxword) table, size;
    } tags[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    for (size_t tag = 0; tag < COUNT_OF(tags); tag++) {
        const ElfW(Rela) *relocation = dynamic_table(image, tags[tag].table);
        for (size_t left = dynamic_value(image, tags[tag].size) / sizeof *relocation; left--; relocation++) {
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
            const char *name = names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
            for (size_t i = 0; i < count; i++)
                if (strcmp(name, imports[i].name) == 0)
                    write_slot(image, image->map->l_addr + relocation->r_offset, imports[i].replacement);
        }
    }
}
