#include "symbols/symbol_table.h"

#include "symbols/spans.h"

struct symbol_table {
    GArray *spans; // of indices into `entries`
    Elf *elf;
    Elf_Data *entries;
    size_t names; // the index of the string section
};

static bool is_of_kind(const GElf_Sym *entry, enum symbol_kind kind) {
    int type = GELF_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS) return false;
    if (kind == SYMBOL_VARIABLE) return type == STT_OBJECT;
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
}

struct symbol_table *symbol_table_new(const struct elf_file *file, enum symbol_kind kind) {
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->spans = spans_new();
    Elf_Scn *section = elf_file_section(file, SHT_SYMTAB);
    if (!section) section = elf_file_section(file, SHT_DYNSYM);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header)) return table;

    table->elf = file->elf;
    table->entries = elf_getdata(section, NULL);
    table->names = header.sh_link;
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table->entries, i, &entry); i++)
        if (is_of_kind(&entry, kind))
            spans_add(table->spans, entry.st_value, entry.st_value + entry.st_size, (uint32_t)i);
    spans_sort(table->spans);
    return table;
}

void symbol_table_free(struct symbol_table *table) {
    if (!table) return;
    g_array_unref(table->spans);
    g_free(table);
}

// Lower is better: exported before local, then strdup before __strdup, then fopen before fopen64.
static uint64_t rank_of(const char *name, const GElf_Sym *entry) {
    uint64_t is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
    return is_local << 48 | (uint64_t)strspn(name, "_") << 32 | strcspn(name, "@");
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *found) {
    const struct span *innermost = spans_find(table->spans, address);
    uint64_t best = UINT64_MAX;
    for (const struct span *span = innermost; span && span->start == innermost->start;
         span = spans_next(table->spans, span, address)) {
        GElf_Sym entry;
        if (!gelf_getsym(table->entries, (int)span->item, &entry)) continue;
        const char *name = elf_strptr(table->elf, table->names, entry.st_name);
        if (!name || !*name) continue;
        uint64_t rank = rank_of(name, &entry);
        if (rank > best || (rank == best && strcmp(name, found->name) > 0)) continue;
        best = rank;
        *found = (struct symbol){name, span->start, span->end - span->start};
    }
    return best != UINT64_MAX;
}
