#include "libc/symbols.h"

#include "arch_glibc.h"
#include "os/syscall.h"

#include <string.h>
#include <sys/mman.h>

enum { VERSION_IS_HIDDEN = 0x8000 };

static uintptr_t dynamic_value(const struct link_map *map, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

// The loader adds the bias to some of these entries, and only if it can write to them. gVisor's vDSO is
// linked at a negative address.
static void *dynamic_table(const struct link_map *map, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(map, tag);
    return (void *)(value && (intptr_t)value < (intptr_t)map->l_addr ? value + map->l_addr : value);
}

static bool has_version(const struct link_map *map, uint32_t index, const char *names, const char *version) {
    const ElfW(Half) *versions = dynamic_table(map, DT_VERSYM);
    if (!versions || !version) return !versions || !(versions[index] & VERSION_IS_HIDDEN);
    for (const char *at = dynamic_table(map, DT_VERDEF); at;) {
        const ElfW(Verdef) *definition = (const ElfW(Verdef) *)at;
        if (definition->vd_ndx == versions[index] % VERSION_IS_HIDDEN)
            return strcmp(names + ((const ElfW(Verdaux) *)(at + definition->vd_aux))->vda_name, version) == 0;
        at = definition->vd_next ? at + definition->vd_next : NULL;
    }
    return false;
}

// The GNU hash table is four sizes, a Bloom filter, buckets and chains.
ElfW(Sym) * symbols_find_export(const struct link_map *map, const char *name, const char *version) {
    const uint32_t *hashes = dynamic_table(map, DT_GNU_HASH);
    ElfW(Sym) *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    if (!hashes || !symbols || !names) return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++) hash = hash * 33 + (unsigned char)*letter;
    uint32_t bucket_count = hashes[0];
    const uint32_t *buckets = hashes + 4 + 2UL * hashes[2];
    const uint32_t *chains = buckets + bucket_count - hashes[1];
    for (uint32_t index = buckets[hash % bucket_count]; index; index = chains[index] & 1 ? 0 : index + 1) {
        ElfW(Sym) *symbol = &symbols[index];
        if ((chains[index] | 1) == (hash | 1) && symbol->st_shndx != SHN_UNDEF &&
            strcmp(names + symbol->st_name, name) == 0 && has_version(map, index, names, version))
            return symbol;
    }
    return NULL;
}

bool symbols_can_be_searched(const struct link_map *map) {
    return dynamic_value(map, DT_GNU_HASH) != 0;
}

const char *symbols_module_name(const struct link_map *map) {
    const char *names = dynamic_table(map, DT_STRTAB);
    return names ? names + dynamic_value(map, DT_SONAME) : "";
}

void *symbols_find_function(const struct link_map *map, const char *name, const char *version) {
    const ElfW(Sym) *symbol = symbols_find_export(map, name, version);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? (void *)(map->l_addr + symbol->st_value)
                                                                : NULL;
}

struct range symbols_redirect_exports(const struct image *image, const struct import *imports, size_t count) {
    uintptr_t table = (uintptr_t)dynamic_table(image->map, DT_SYMTAB);
    struct range pages = image_segment_at(image, table);
    pages.start = ROUND_DOWN(pages.start, PAGE_BYTES);
    int protection = image_protection_at(image, table);
    if (SYSCALL(mprotect, pages.start, range_length(pages), protection | PROT_WRITE) != 0)
        return (struct range){0};
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *original = symbols_find_export(image->map, imports[i].name, NULL);
        if (original) original->st_value = (uintptr_t)imports[i].replacement - image->map->l_addr;
    }
    SYSCALL(mprotect, pages.start, range_length(pages), protection);
    return protection & PROT_WRITE ? (struct range){0} : pages;
}

static void write_slot(const struct image *image, uintptr_t slot, void (*function)(void)) {
    struct range sealed = image_segment(image, PT_GNU_RELRO);
    uintptr_t page = ROUND_DOWN(slot, PAGE_BYTES);
    if (!(image_protection_at(image, slot) & PROT_WRITE)) return; // a relocation in code
    bool read_only = slot >= sealed.start && page + PAGE_BYTES <= sealed.end;
    if (read_only && SYSCALL(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0) return;
    *(void (**)(void))slot = function;
    if (read_only) SYSCALL(mprotect, page, PAGE_BYTES, PROT_READ);
}

struct import_walk {
    const struct link_map *map;
    size_t tables_begun, left;
    const ElfW(Rela) * next;
    const ElfW(Sym) * symbols;
    const char *names;

    const char *name;
    uintptr_t slot;
};

static bool next_import(struct import_walk *walk) {
    static const struct {
        ElfW(Sxword) table, size;
    } tags[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (;;) {
        while (walk->left) {
            const ElfW(Rela) *relocation = walk->next++;
            walk->left--;
            if (!relocation_is_import(ELF64_R_TYPE(relocation->r_info)) || relocation->r_addend) continue;
            walk->name = walk->names + walk->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
            walk->slot = walk->map->l_addr + relocation->r_offset;
            return true;
        }
        if (walk->tables_begun == COUNT_OF(tags)) return false;
        walk->symbols = dynamic_table(walk->map, DT_SYMTAB);
        walk->names = dynamic_table(walk->map, DT_STRTAB);
        walk->next = dynamic_table(walk->map, tags[walk->tables_begun].table);
        size_t size = dynamic_value(walk->map, tags[walk->tables_begun++].size);
        walk->left = walk->next && walk->symbols && walk->names ? size / sizeof *walk->next : 0;
    }
}

void symbols_redirect_imports(const struct image *image, const struct import *imports, size_t count) {
    for (struct import_walk walk = {.map = image->map}; next_import(&walk);)
        for (size_t i = 0; i < count; i++)
            if (*walk.name == *imports[i].name && strcmp(walk.name, imports[i].name) == 0)
                write_slot(image, walk.slot, imports[i].replacement);
}

bool symbols_imports_any(const struct link_map *map, const struct link_map *from,
                         bool (*test)(const char *)) {
    for (struct import_walk walk = {.map = map}; next_import(&walk);)
        if (test(walk.name) && symbols_find_export(from, walk.name, NULL)) return true;
    return false;
}
