#include "runtime/linkage.h"

#include "os/compiler.h"
#include "os/syscall.h"
#include "stacks/image.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <sys/mman.h>

struct symbol_table {
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *hashes;
};

static const char *const malloc_family[] = {
    "malloc", "calloc",  "realloc",       "free",           "memalign",
    "valloc", "pvalloc", "aligned_alloc", "posix_memalign", "malloc_usable_size"};

// A function's address may be that of a stub in the program, but a string is its module's own.
static bool find_images(struct image *libc, struct image *library) {
    return image_find((uintptr_t)gnu_get_libc_version(), libc) &&
           image_find((uintptr_t)malloc_family, library);
}

static struct symbol_table table_of(const struct link_map *map) {
    struct symbol_table table = {0};
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        // The loader adds the bias to these, unless the section is read-only.
        uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
        if (entry->d_tag == DT_SYMTAB) table.symbols = (Elf64_Sym *)address;
        if (entry->d_tag == DT_STRTAB) table.names = (const char *)address;
        if (entry->d_tag == DT_GNU_HASH) table.hashes = (const uint32_t *)address;
    }
    return table;
}

// The GNU hash table is four sizes, a Bloom filter, buckets and chains.
static Elf64_Sym *find_definition(const struct symbol_table *table, const char *name) {
    if (!table->hashes || !table->symbols || !table->names) return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++) hash = hash * 33 + (unsigned char)*letter;
    uint32_t bucket_count = table->hashes[0];
    const uint32_t *buckets = table->hashes + 4 + 2UL * table->hashes[2];
    const uint32_t *chains = buckets + bucket_count - table->hashes[1];
    for (uint32_t index = buckets[hash % bucket_count]; index; index = chains[index] & 1 ? 0 : index + 1) {
        Elf64_Sym *symbol = &table->symbols[index];
        if ((chains[index] | 1) == (hash | 1) && symbol->st_shndx != SHN_UNDEF &&
            strcmp(table->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

static bool defines_an_operator(const struct symbol_table *table) {
    static const char *const replaceable[] = {
        "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZnwmSt11align_val_t", "_ZdlPvSt11align_val_t"};
    for (size_t i = 0; i < COUNT_OF(replaceable); i++)
        if (find_definition(table, replaceable[i])) return true;
    return false;
}

struct linkage linkage_inspect(void) {
    struct linkage linkage = {0};
    struct image libc;
    struct image library;
    if (!find_images(&libc, &library)) return linkage;
    // The modules are listed in the order in which they are searched.
    const struct link_map *map = library.map;
    while (map->l_prev) map = map->l_prev;
    for (; map != library.map; map = map->l_next) {
        struct symbol_table table = table_of(map);
        linkage.after_libc |= map == libc.map;
        linkage.own_malloc |= find_definition(&table, "malloc") != NULL;
        linkage.own_operators |= defines_an_operator(&table);
    }
    for (map = map->l_next; map && !linkage.own_operators; map = map->l_next) {
        struct symbol_table table = table_of(map);
        if (!find_definition(&table, "_Znwm")) continue;
        linkage.own_operators = !find_definition(&table, "__cxa_throw") && !find_definition(&table, "malloc");
        break;
    }
    return linkage;
}

static int protection_at(const struct image *image, uintptr_t address) {
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count;
         segment++) {
        if (segment->p_type == PT_LOAD && address - image->map->l_addr - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_READ;
}

void linkage_redirect_libc(void) {
    struct image libc;
    struct image library;
    if (!find_images(&libc, &library)) return;
    struct symbol_table theirs = table_of(libc.map);
    struct symbol_table ours = table_of(library.map);
    struct range pages = image_segment_at(&libc, (uintptr_t)theirs.symbols);
    pages.start = ROUND_DOWN(pages.start, PAGE_BYTES);
    int protection = protection_at(&libc, (uintptr_t)theirs.symbols);
    if (SYSCALL(mprotect, pages.start, pages.end - pages.start, protection | PROT_WRITE) != 0) return;
    for (size_t i = 0; i < COUNT_OF(malloc_family); i++) {
        Elf64_Sym *original = find_definition(&theirs, malloc_family[i]);
        const Elf64_Sym *replacement = find_definition(&ours, malloc_family[i]);
        if (original && replacement)
            original->st_value = library.map->l_addr + replacement->st_value - libc.map->l_addr;
    }
    SYSCALL(mprotect, pages.start, pages.end - pages.start, protection);
}
