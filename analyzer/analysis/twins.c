#include "analysis/twins.h"

#include "symbols/module.h"
#include "symbols/plain_name.h"

struct twins {
    struct symbolizer *symbolizer;
    GHashTable *by_module; // -> a set of plain names
};

struct twins *twins_new(struct symbolizer *symbolizer) {
    struct twins *twins = g_new(struct twins, 1);
    *twins = (struct twins){symbolizer,
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    return twins;
}

void twins_free(struct twins *twins) {
    g_hash_table_unref(twins->by_module);
    g_free(twins);
}

// The variants of one constructor or template have one plain name, and are no twins.
static void add_if_different(const struct twins *twins, GHashTable *names, const char *one,
                             const char *other) {
    one = plain_name(symbolizer_demangle(twins->symbolizer, one));
    other = plain_name(symbolizer_demangle(twins->symbolizer, other));
    if (one == other) return;
    if (one) g_hash_table_add(names, (void *)one);
    if (other) g_hash_table_add(names, (void *)other);
}

static GHashTable *read_twins(const struct twins *twins, Elf *binary) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    Elf_Scn *section = binary ? elf_file_section(&(struct elf_file){.elf = binary}, SHT_SYMTAB) : NULL;
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header)) return names;
    g_autoptr(GHashTable) first_at = g_hash_table_new(NULL, NULL); // an address -> a symbol
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || !entry.st_size)
            continue;
        char *symbol = elf_strptr(binary, header.sh_link, entry.st_name);
        if (!symbol || !*symbol) continue;
        const char *first = g_hash_table_lookup(first_at, GSIZE_TO_POINTER(entry.st_value));
        if (first)
            add_if_different(twins, names, first, symbol);
        else
            g_hash_table_insert(first_at, GSIZE_TO_POINTER(entry.st_value), symbol);
    }
    return names;
}

// A bit for each name of the chain that has a twin in the module.
static uint32_t find_twins(struct twins *twins, const struct module *module, const struct call_chain *chain) {
    if (module->is_system || module->is_runtime) return 0;
    GHashTable *names = g_hash_table_lookup(twins->by_module, module);
    if (!names) {
        names = read_twins(twins, module_binary(module));
        g_hash_table_insert(twins->by_module, (void *)module, names);
    }
    uint32_t found = 0;
    for (unsigned i = 0; g_hash_table_size(names) && i < chain->length; i++)
        found |= (uint32_t)g_hash_table_contains(names, chain->names[i]) << i;
    return found;
}

bool twins_hide(struct twins *twins, const struct stack *stack, struct signature *signature) {
    struct call_chain *chain = &signature->chain;
    uint32_t hidden = 0;
    for (uint32_t i = 0; !signature->is_nameless && i < stack->shown; i++)
        if (i == 0 || stack->frames[i]->module != stack->frames[i - 1]->module)
            hidden |= find_twins(twins, stack->frames[i]->module, chain);
    if (!hidden || (unsigned)__builtin_popcount(hidden) == chain->length) return false;

    uint32_t gaps = chain->gaps | hidden << 1;
    struct call_chain kept = {.names = chain->names};
    for (unsigned i = 0; i < chain->length; i++) {
        if (hidden >> i & 1) continue;
        kept.gaps |= (gaps >> i & 1) << kept.length;
        kept.names[kept.length++] = chain->names[i];
    }
    *chain = kept;
    return true;
}
