#include "symbols/branches.h"

#include <gelf.h>
#include <string.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    JUMP_SHORT = 0xeb,
    JUMP_IF_SHORT = 0x70, // with the condition in the low four bits
    TWO_BYTES = 0x0f,
    JUMP_IF = 0x80, // after TWO_BYTES, likewise
    INDIRECT = 0xff,
    CALL_SLOT = 0x15, // after INDIRECT
    JUMP_SLOT = 0x25, // likewise
    BOUND_PREFIX = 0xf2,
    CONDITION_MASK = 0x0f,
};
#define END_BRANCH "\xf3\x0f\x1e\xfa"
enum { DISPLACEMENT_SIZE = 4, STUB_SIZE_MIN = 6, VERSION_MASK = 0x7fff };

struct code {
    uint64_t start;
    uint64_t size;
    const uint8_t *bytes;
    bool is_stubs; // a PLT
};

struct branches {
    GArray *code;        // struct code: the executable sections
    GHashTable *slots;   // the address of a GOT slot -> struct branch
    GHashTable *entries; // a symbol -> its address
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
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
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
    struct code code = {header->sh_addr, data->d_size, data->d_buf, name && g_str_has_prefix(name, ".plt")};
    g_array_append_val(branches->code, code);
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

struct branches *branches_new(Elf *binary) {
    struct branches *branches = g_new(struct branches, 1);
    branches->code = g_array_new(false, false, sizeof(struct code));
    branches->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    branches->entries = g_hash_table_new(g_str_hash, g_str_equal);
    GElf_Ehdr header;
    if (binary && gelf_getehdr(binary, &header) && header.e_machine == EM_X86_64)
        read_sections(branches, binary);
    return branches;
}

void branches_free(struct branches *branches) {
    g_array_unref(branches->code);
    g_hash_table_unref(branches->slots);
    g_hash_table_unref(branches->entries);
    g_free(branches);
}

uint64_t branches_entry(const struct branches *branches, const char *symbol) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(branches->entries, symbol));
}

// ---- Instructions ----

// The code from `address` to the end of its section; empty if there is none.
static struct code code_at(const struct branches *branches, uint64_t address) {
    for (unsigned i = 0; i < branches->code->len; i++) {
        struct code code = g_array_index(branches->code, struct code, i);
        uint64_t offset = address - code.start;
        if (offset < code.size)
            return (struct code){address, code.size - offset, code.bytes + offset, code.is_stubs};
    }
    return (struct code){0};
}

// Where the instruction that ends at offset `end` points, given that it ends with a displacement.
static uint64_t displaced(struct code code, uint64_t end) {
    int32_t displacement = 0;
    memcpy(&displacement, code.bytes + end - DISPLACEMENT_SIZE, DISPLACEMENT_SIZE);
    return code.start + end + (uint64_t)(int64_t)displacement;
}

static bool through_slot(const struct branches *branches, uint64_t slot, struct branch *branch) {
    const struct branch *known = g_hash_table_lookup(branches->slots, GSIZE_TO_POINTER(slot));
    if (!known || !known->import) return false;
    *branch = (struct branch){.from = branch->from, .import = known->import, .to_runtime = known->to_runtime};
    return true;
}

static bool to_address(const struct branches *branches, uint64_t address, struct branch *branch) {
    struct code code = code_at(branches, address);
    branch->to = address;
    if (!code.is_stubs) return code.size > 0;
    if (code.size < STUB_SIZE_MIN) return false;
    uint64_t at = memcmp(code.bytes, END_BRANCH, strlen(END_BRANCH)) == 0 ? strlen(END_BRANCH) : 0;
    at += code.bytes[at] == BOUND_PREFIX;
    return at + STUB_SIZE_MIN <= code.size && code.bytes[at] == INDIRECT && code.bytes[at + 1] == JUMP_SLOT &&
           through_slot(branches, displaced(code, at + STUB_SIZE_MIN), branch);
}

bool branches_call(const struct branches *branches, uint64_t address, struct branch *call) {
    enum { LONGEST = 2 + DISPLACEMENT_SIZE };
    *call = (struct branch){.from = address};
    struct code code = code_at(branches, address + 1 - LONGEST);
    if (code.size < LONGEST) return false;
    if (code.bytes[1] == CALL) return to_address(branches, displaced(code, LONGEST), call);
    return code.bytes[0] == INDIRECT && code.bytes[1] == CALL_SLOT &&
           through_slot(branches, displaced(code, LONGEST), call);
}

// Reads the bytes at offset `at` as a jump out of `function`.
static bool jump_out(const struct branches *branches, struct code function, uint64_t at,
                     struct branch *jump) {
    const uint8_t *bytes = function.bytes + at;
    uint64_t left = function.size - at;
    uint64_t target = function.start;
    *jump = (struct branch){.from = function.start + at};
    if (left >= 2 && (bytes[0] == JUMP_SHORT || (bytes[0] & ~CONDITION_MASK) == JUMP_IF_SHORT))
        target = jump->from + 2 + (uint64_t)(int64_t)(int8_t)bytes[1];
    else if (left >= 1 + DISPLACEMENT_SIZE && bytes[0] == JUMP)
        target = displaced(function, at + 1 + DISPLACEMENT_SIZE);
    else if (left < 2 + DISPLACEMENT_SIZE)
        return false;
    else if (bytes[0] == TWO_BYTES && (bytes[1] & ~CONDITION_MASK) == JUMP_IF)
        target = displaced(function, at + 2 + DISPLACEMENT_SIZE);
    else if (bytes[0] == INDIRECT && bytes[1] == JUMP_SLOT)
        return through_slot(branches, displaced(function, at + 2 + DISPLACEMENT_SIZE), jump);
    return target - function.start >= function.size && to_address(branches, target, jump);
}

GArray *branches_leaving(const struct branches *branches, uint64_t start, uint64_t size) {
    GArray *jumps = g_array_new(false, false, sizeof(struct branch));
    struct code function = code_at(branches, start);
    function.size = MIN(function.size, size);
    for (uint64_t at = 0; at < function.size; at++) {
        struct branch jump;
        if (jump_out(branches, function, at, &jump)) g_array_append_val(jumps, jump);
    }
    return jumps;
}
