#include "symbols/symbolizer.h"

#include "symbols/calls.h"
#include "symbols/module.h"
#include "symbols/source_files.h"

enum { RECENT_MODULES = 256 };

struct known_module {
    struct leaks_module identity;
    const char *path;
    struct module *module;
};

struct symbolizer {
    struct module_context context;
    GHashTable *known;  // a set of struct known_module
    GPtrArray *modules; // in the order of first use
    struct module *nowhere;
    const struct known_module *recent[RECENT_MODULES]; // by the index that a process last had for it
    GHashTable *sources;
    struct calls *calls;
};

static guint known_hash(gconstpointer key) {
    const struct known_module *known = key;
    return g_str_hash(known->path) + (known->identity.build_id_size ? known->identity.build_id[0] : 0U);
}

static bool known_is(const struct known_module *known, const char *path,
                     const struct leaks_module *identity) {
    return known->identity.build_id_size == identity->build_id_size &&
           memcmp(known->identity.build_id, identity->build_id, identity->build_id_size) == 0 &&
           strcmp(known->path, path) == 0;
}

static gboolean known_equal(gconstpointer a, gconstpointer b) {
    const struct known_module *other = b;
    return known_is(a, other->path, &other->identity);
}

struct symbolizer *symbolizer_new(char *const *debug_dirs, bool libc_lines) {
    struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);
    symbolizer->context = (struct module_context){finder_new(debug_dirs), names_new(), libc_lines};
    symbolizer->known = g_hash_table_new_full(known_hash, known_equal, g_free, NULL);
    symbolizer->modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_free);
    symbolizer->nowhere = module_new(&symbolizer->context, "", "", 0);
    symbolizer->sources = source_files_new();
    symbolizer->calls = calls_new(symbolizer);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer) return;
    calls_free(symbolizer->calls);
    g_hash_table_unref(symbolizer->sources);
    module_free(symbolizer->nowhere);
    g_hash_table_unref(symbolizer->known);
    g_ptr_array_unref(symbolizer->modules);
    names_free(symbolizer->context.names);
    finder_free(symbolizer->context.finder);
    g_free(symbolizer);
}

static const struct known_module *learn_module(struct symbolizer *symbolizer, const struct process *process,
                                               const struct recorded_module *recorded) {
    struct known_module key = {.identity = *recorded->identity, .path = recorded->path};
    struct known_module *known = g_hash_table_lookup(symbolizer->known, &key);
    if (known) return known;
    g_autofree char *build_id = elf_build_id_text(key.identity.build_id, key.identity.build_id_size);
    struct module *module = module_new(&symbolizer->context, key.path, build_id, process->header.time_ns);
    g_ptr_array_add(symbolizer->modules, module);
    known = g_new(struct known_module, 1);
    *known = (struct known_module){key.identity, module->path, module};
    g_hash_table_add(symbolizer->known, known);
    return known;
}

const struct module *symbolizer_module(struct symbolizer *symbolizer, const struct process *process,
                                       leaks_address address) {
    size_t index = address >> LEAKS_MODULE_SHIFT;
    if (index >= process->module_count) return symbolizer->nowhere;
    const struct recorded_module *recorded = &process->modules[index];
    const struct known_module **recent = &symbolizer->recent[index % RECENT_MODULES];
    if (!*recent || !known_is(*recent, recorded->path, recorded->identity))
        *recent = learn_module(symbolizer, process, recorded);
    return (*recent)->module;
}

void symbolizer_hold(struct symbolizer *symbolizer, const struct process *process) {
    for (uint64_t i = 0; i < process->module_count; i++) {
        const struct module *module = symbolizer_module(symbolizer, process, i << LEAKS_MODULE_SHIFT);
        if (!module->is_system) module_hold(module);
    }
}

void symbolizer_hold_running(struct symbolizer *symbolizer, const struct process *process,
                             struct process_root *root) {
    for (uint64_t i = 0; i < process->module_count; i++)
        module_hold_running(symbolizer_module(symbolizer, process, i << LEAKS_MODULE_SHIFT), root);
}

static uint64_t within_module(leaks_address address) {
    return address & ((UINT64_C(1) << LEAKS_MODULE_SHIFT) - 1);
}

const struct location *symbolizer_locate(struct symbolizer *symbolizer, const struct process *process,
                                         leaks_address address) {
    return module_locate(symbolizer_module(symbolizer, process, address), within_module(address));
}

const char *symbolizer_variable(struct symbolizer *symbolizer, const struct process *process,
                                leaks_address address, uint64_t *offset) {
    const struct module *module = symbolizer_module(symbolizer, process, address);
    struct symbol symbol;
    if (!module_symbol_at(module, SYMBOL_VARIABLE, within_module(address), &symbol)) return NULL;
    if (offset) *offset = within_module(address) - symbol.start;
    return symbolizer_demangle(symbolizer, symbol.name);
}

const char *symbolizer_demangle(struct symbolizer *symbolizer, const char *symbol) {
    return names_of_symbol(symbolizer->context.names, symbol).demangled;
}

struct calls *symbolizer_calls(struct symbolizer *symbolizer) {
    return symbolizer->calls;
}

const char *symbolizer_class(struct symbolizer *symbolizer, const struct process *process, uint32_t type) {
    static const char prefix[] = "vtable for ";
    const char *name =
        type == LEAKS_NONE ? NULL : symbolizer_variable(symbolizer, process, process->types[type], NULL);
    return name && g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

const char *symbolizer_source_line(struct symbolizer *symbolizer, const struct frame *frame) {
    // A distribution's relative paths do not start from our working directory.
    if (!frame->path || (frame->module->is_system && !g_path_is_absolute(frame->path))) return NULL;
    return source_files_line(symbolizer->sources, module_source_root(frame->module), frame->path,
                             frame->line);
}

GPtrArray *symbolizer_problems(const struct symbolizer *symbolizer) {
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < symbolizer->modules->len; i++) {
        struct module *module = g_ptr_array_index(symbolizer->modules, i);
        if (module->problem) g_ptr_array_add(found, module);
    }
    return found;
}
