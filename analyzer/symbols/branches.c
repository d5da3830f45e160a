#include "symbols/branches.h"

#include "symbols/decoder.h"

#include <gelf.h>
#include <string.h>

enum { VERSION_MASK = 0x7fff };

struct section {
    struct code code;
    bool is_stubs; // a PLT
};

struct branches {
    const struct decoder *decoder; // NULL if there is none, and then the rest is empty
    GArray *sections;              // struct section: the executable ones
    GHashTable *slots;             // the address of a GOT slot -> struct branch
    GHashTable *entries;           // a symbol -> its address
};

// ---- The tables of the binary ----

struct dynamic_symbols {
    Elf_Data *symbols;
    size_t names;
    Elf_Data *versions;
    GHashTable *runtime_versions; // a set of version indices
};

static void read_entries(struct branches *branches, Elf *binary, Elf_Data *data, const GElf_Shdr *header) {
    GElf_Sym symbol;
    for (int i = (int)header->sh_info; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        char *name = elf_strptr(binary, header->sh_link, symbol.st_name);
        if (name && (header->sh_type == SHT_DYNSYM || strcmp(name, "main") == 0))
            g_hash_table_insert(branches->entries, name, GSIZE_TO_POINTER(symbol.st_value));
    }
}

static void read_runtime_versions(GHashTable *versions, Elf *binary, Elf_Data *data, size_t names) {
    GElf_Verneed library;
    for (size_t at = 0; at < data->d_size && gelf_getverneed(data, (int)at, &library);
         at += library.vn_next) {
        GElf_Vernaux version;
        for (size_t next = at + library.vn_aux;
             next < data->d_size && gelf_getvernaux(data, (int)next, &version); next += version.vna_next) {
            const char *name = elf_strptr(binary, names, version.vna_name);
            if (name && (g_str_has_prefix(name, "GLIBC") || g_str_has_prefix(name, "CXXABI_") ||
                         g_str_has_prefix(name, "GCC_")))
                g_hash_table_add(versions, GUINT_TO_POINTER(version.vna_other));
            if (!version.vna_next) break;
        }
        if (!library.vn_next) break;
    }
}

static void read_slots(struct branches *branches, Elf *binary, Elf_Data *data,
                       const struct dynamic_symbols *dynamic) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        if ((type != branches->decoder->plt_relocation && type != branches->decoder->got_relocation) ||
            !gelf_getsym(dynamic->symbols, index, &symbol))
            continue;
        GElf_Versym version = 0;
        gelf_getversym(dynamic->versions, index, &version);
        struct branch *slot = g_new0(struct branch, 1);
        slot->import = elf_strptr(binary, dynamic->names, symbol.st_name);
        slot->to_runtime =
            g_hash_table_contains(dynamic->runtime_versions, GUINT_TO_POINTER(version & VERSION_MASK));
        g_hash_table_insert(branches->slots, GSIZE_TO_POINTER(relocation.r_offset), slot);
    }
}

static void read_code(struct branches *branches, Elf *binary, Elf_Data *data, const GElf_Shdr *header) {
    size_t names = 0;
    const char *name = elf_getshdrstrndx(binary, &names) ? NULL : elf_strptr(binary, names, header->sh_name);
    struct section section = {{header->sh_addr, data->d_size, data->d_buf},
                              name && g_str_has_prefix(name, ".plt")};
    g_array_append_val(branches->sections, section);
}

static void read_sections(struct branches *branches, Elf *binary) {
    g_autoptr(GHashTable) runtime_versions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) relocations = g_ptr_array_new();
    struct dynamic_symbols dynamic = {.runtime_versions = runtime_versions};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        Elf_Data *data =
            header.sh_flags & SHF_ALLOC || header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf) continue;
        if (header.sh_flags & SHF_EXECINSTR) read_code(branches, binary, data, &header);
        switch (header.sh_type) {
        case SHT_DYNSYM:
            dynamic.symbols = data;
            dynamic.names = header.sh_link;
            read_entries(branches, binary, data, &header);
            break;
        case SHT_SYMTAB: read_entries(branches, binary, data, &header); break;
        case SHT_GNU_versym: dynamic.versions = data; break;
        case SHT_GNU_verneed: read_runtime_versions(runtime_versions, binary, data, header.sh_link); break;
        case SHT_RELA: g_ptr_array_add(relocations, data); break;
        default: break;
        }
    }
    for (unsigned i = 0; i < relocations->len; i++)
        read_slots(branches, binary, relocations->pdata[i], &dynamic);
}

static void read_separate_symbols(struct branches *branches, Elf *symbols) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_entries(branches, symbols, elf_getdata(section, NULL), &header);
    }
}

static const struct decoder *decoder_for(Elf *binary) {
    static const struct decoder *const decoders[] = {&decoder_x86_64, &decoder_aarch64};
    GElf_Ehdr header;
    if (!binary || !gelf_getehdr(binary, &header)) return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        if (decoders[i]->machine == header.e_machine) return decoders[i];
    return NULL;
}

struct branches *branches_new(Elf *binary, Elf *symbols) {
    struct branches *branches = g_new(struct branches, 1);
    branches->decoder = decoder_for(binary);
    branches->sections = g_array_new(false, false, sizeof(struct section));
    branches->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    branches->entries = g_hash_table_new(g_str_hash, g_str_equal);
    if (branches->decoder) read_sections(branches, binary);
    if (branches->decoder && symbols) read_separate_symbols(branches, symbols);
    return branches;
}

void branches_free(struct branches *branches) {
    g_array_unref(branches->sections);
    g_hash_table_unref(branches->slots);
    g_hash_table_unref(branches->entries);
    g_free(branches);
}

uint64_t branches_entry(const struct branches *branches, const char *symbol) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(branches->entries, symbol));
}

// ---- Instructions ----

static const struct section *section_at(const struct branches *branches, uint64_t address) {
    for (unsigned i = 0; i < branches->sections->len; i++) {
        const struct section *section = &g_array_index(branches->sections, struct section, i);
        if (address - section->code.start < section->code.size) return section;
    }
    return NULL;
}

// Fills in where the branch leads. False if that is neither the binary's code nor an import.
static bool resolve(const struct branches *branches, struct target target, struct branch *branch) {
    if (target.kind == TARGET_DIRECT) {
        const struct section *section = section_at(branches, target.address);
        branch->to = target.address;
        if (!section || !section->is_stubs) return section;
        target = branches->decoder->stub(&section->code, target.address - section->code.start);
    }
    if (target.kind != TARGET_IN_SLOT) return false;
    const struct branch *known = g_hash_table_lookup(branches->slots, GSIZE_TO_POINTER(target.address));
    if (!known || !known->import) return false;
    *branch = (struct branch){.from = branch->from, .import = known->import, .to_runtime = known->to_runtime};
    return true;
}

bool branches_call(const struct branches *branches, uint64_t address, struct branch *call) {
    *call = (struct branch){.from = address};
    const struct section *section = section_at(branches, address);
    if (!section) return false;
    uint64_t end = address + 1 - section->code.start;
    return resolve(branches, branches->decoder->call(&section->code, end), call);
}

GArray *branches_leaving(const struct branches *branches, uint64_t start, uint64_t size) {
    GArray *jumps = g_array_new(false, false, sizeof(struct branch));
    const struct section *section = section_at(branches, start);
    if (!section) return jumps;
    uint64_t offset = start - section->code.start;
    struct code function = {start, MIN(size, section->code.size - offset), section->code.bytes + offset};
    for (uint64_t at = 0; at < function.size; at += branches->decoder->alignment) {
        struct target target = branches->decoder->jump(&function, at);
        if (target.kind == TARGET_UNKNOWN || target.address - start < function.size) continue;
        struct branch jump = {.from = start + at};
        if (resolve(branches, target, &jump)) g_array_append_val(jumps, jump);
    }
    return jumps;
}
