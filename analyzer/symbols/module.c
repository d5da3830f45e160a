#include "symbols/module.h"

#include "symbols/compressed.h"
#include "symbols/debug_info.h"
#include "symbols/ownership.h"

#include <unistd.h>

struct loaded_module {
    struct module public; // first, so that one pointer stands for both
    const struct module_context *context;
    uint64_t time_ns;
    bool tried_path, found_files, tried_dwarf;
    struct process_root *root; // of the container that it was loaded in, or NULL
    struct elf_file *binary;
    struct elf_file *debug_file;
    struct elf_file *mini_debug_info; // only if neither has a full symbol table
    struct symbol_table *symbols[SYMBOL_KIND_COUNT];
    struct symbol_table *mini_symbols[SYMBOL_KIND_COUNT];
    struct debug_info *dwarf;
    GHashTable *locations; // by address
};

static struct loaded_module *loaded(const struct module *module) {
    return (struct loaded_module *)module;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct module *module_new(const struct module_context *context, const char *path, const char *build_id,
                          uint64_t time_ns) {
    struct loaded_module *module = g_new0(struct loaded_module, 1);
    module->public.path = g_strdup(path);
    module->public.name = *path ? last_part(module->public.path) : "?";
    module->public.build_id = g_strdup(build_id);
    ownership_of_module(&module->public);
    module->context = context;
    module->time_ns = time_ns;
    module->locations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return &module->public;
}

void module_free(struct module *module) {
    struct loaded_module *self = loaded(module);
    g_hash_table_unref(self->locations);
    debug_info_close(self->dwarf);
    for (int kind = 0; kind < SYMBOL_KIND_COUNT; kind++) {
        symbol_table_free(self->symbols[kind]);
        symbol_table_free(self->mini_symbols[kind]);
    }
    elf_file_close(self->mini_debug_info);
    elf_file_close(self->debug_file);
    elf_file_close(self->binary);
    process_root_unref(self->root);
    g_free((char *)module->path);
    g_free((char *)module->build_id);
    g_free((char *)module->problem);
    g_free(self);
}

static bool is_same_build(const struct loaded_module *module, const struct elf_file *file) {
    // A recording keeps only the start of an unusually long build id.
    const char *wanted = module->public.build_id;
    if (*wanted) return strncmp(file->build_id, wanted, (size_t)2 * LEAKS_BUILD_ID_MAX) == 0;
    const struct timespec *written = &file->status.st_mtim;
    uint64_t written_ns = (uint64_t)written->tv_sec * 1000000000 + (uint64_t)written->tv_nsec;
    return !*file->build_id && (module->time_ns == 0 || written_ns <= module->time_ns);
}

void module_hold(const struct module *module) {
    struct loaded_module *self = loaded(module);
    if (self->tried_path) return;
    self->tried_path = true;
    self->binary = elf_file_open_in(self->root, module->path);
    if (self->binary && !is_same_build(self, self->binary)) g_clear_pointer(&self->binary, elf_file_close);
}

// Without a build id, only the name tells which file it is.
static bool may_lead_to(const char *link, const struct module *module) {
    if (*module->build_id) return true;
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *deleted = g_strconcat(module->path, " (deleted)", NULL);
    return target && (g_str_has_suffix(target, module->path) || g_str_has_suffix(target, deleted));
}

static struct elf_file *open_mapped(const struct loaded_module *module, struct process_root *root) {
    const GPtrArray *links = process_root_mapped_files(root);
    for (guint i = 0; i < links->len; i++) {
        if (!may_lead_to(links->pdata[i], &module->public)) continue;
        struct elf_file *file = elf_file_open(links->pdata[i]);
        if (file && is_same_build(module, file)) return file;
        elf_file_close(file);
    }
    return NULL;
}

// A daemon loads our libraries before it enters its chroot, and one with our root may have mounts of its own.
static struct elf_file *open_across(const struct loaded_module *module, const struct process_root *root) {
    const char *build_id = module->public.build_id;
    return *build_id ? elf_file_open_build(module->root ? NULL : root, module->public.path, build_id) : NULL;
}

void module_hold_running(const struct module *module, struct process_root *root) {
    struct loaded_module *self = loaded(module);
    if (self->binary || self->found_files || !strchr(module->path, '/')) return;
    if (!self->root && process_root_is_foreign(root)) self->root = process_root_ref(root);
    // A deploy may have put another file at the path, and only a build id would show that.
    if (*module->build_id) module_hold(module);
    if (self->binary) return;
    self->binary = open_mapped(self, root);
    if (!self->binary) self->binary = open_across(self, root);
    if (!self->binary) return;
    elf_file_set_origin(self->binary, self->root, module->path);
    self->tried_path = true;
}

const struct process_root *module_source_root(const struct module *module) {
    const struct loaded_module *self = loaded(module);
    return self->debug_file ? self->debug_file->root : self->binary ? self->binary->root : NULL;
}

static bool wants_dwarf(const struct loaded_module *module) {
    return module->context->libc_lines || !ownership_is_glibc(&module->public);
}

// `fault` may be NULL. The first one stays.
static void note_fault(struct loaded_module *module, const char *fault) {
    if (!fault || module->public.problem) return;
    module->public.problem = g_strconcat("has ", fault, NULL);
    module->public.is_partly_read = true;
}

static const struct elf_file *symbol_file(const struct loaded_module *module) {
    return elf_file_section(module->debug_file, SHT_SYMTAB) ? module->debug_file : module->binary;
}

static bool is_path_taken(const struct loaded_module *module) {
    if (!module->root) return g_file_test(module->public.path, G_FILE_TEST_EXISTS);
    int place = process_root_find(module->root, module->public.path);
    if (place >= 0) close(place);
    return place >= 0;
}

static struct loaded_module *with_files(const struct module *module) {
    struct loaded_module *self = loaded(module);
    if (self->found_files) return self;
    self->found_files = true;
    if (self->binary && elf_file_was_overwritten(self->binary))
        g_clear_pointer(&self->binary, elf_file_close);
    if (!self->binary) self->tried_path = false;
    module_hold(module);

    struct finder *finder = self->context->finder;
    if (!self->binary) self->binary = finder_binary(finder, module->build_id);
    if (!elf_file_has_dwarf(self->binary))
        self->debug_file = finder_debug_file(finder, self->binary ? self->binary->build_id : module->build_id,
                                             self->binary, wants_dwarf(self) || !self->binary);
    if (!self->binary && !self->debug_file && strchr(module->path, '/'))
        self->public.problem = g_strdup(is_path_taken(self) ? "has changed since the run" : "was not found");
    if (!elf_file_section(symbol_file(self), SHT_SYMTAB)) {
        g_autofree char *fault = NULL;
        self->mini_debug_info = compressed_mini_debug_info(self->binary, &fault);
        note_fault(self, fault);
    }
    return self;
}

Elf *module_binary(const struct module *module) {
    const struct elf_file *binary = with_files(module)->binary;
    return binary ? binary->elf : NULL;
}

Elf *module_separate_symbols(const struct module *module) {
    const struct loaded_module *self = with_files(module);
    const struct elf_file *file = self->mini_debug_info ? self->mini_debug_info : symbol_file(self);
    return file == self->binary ? NULL : file->elf;
}

bool module_symbol_at(const struct module *module, enum symbol_kind kind, uint64_t address,
                      struct symbol *found) {
    struct loaded_module *self = with_files(module);
    if (!self->symbols[kind]) {
        self->symbols[kind] = symbol_table_new(symbol_file(self), kind);
        self->mini_symbols[kind] = symbol_table_new(self->mini_debug_info, kind);
    }
    // MiniDebugInfo leaves out what the binary exports.
    return symbol_table_find(self->symbols[kind], address, found) ||
           symbol_table_find(self->mini_symbols[kind], address, found);
}

static struct debug_info *dwarf_of(struct loaded_module *module) {
    if (!module->tried_dwarf && wants_dwarf(module))
        module->dwarf = debug_info_open(module->debug_file ? module->debug_file : module->binary,
                                        module->binary, module->context->finder);
    module->tried_dwarf = true;
    return module->dwarf;
}

// gcc gives C++ functions with internal linkage no linkage name, but the symbol table has one. glibc's DWARF
// has internal names, such as __GI___strdup, where its symbol table has the ones that programs call.
static const char *best_name(const struct frame *frame, const struct source_place *place) {
    bool is_glibc = ownership_is_glibc(frame->module);
    if (name_is_mangled(place->linkage_name)) return place->linkage_name;
    struct symbol symbol;
    if (!frame->is_inlined && module_symbol_at(frame->module, SYMBOL_FUNCTION, frame->address, &symbol) &&
        (!place->name || is_glibc || name_is_mangled(symbol.name)))
        return symbol.name;
    return place->name;
}

static void describe(struct frame *frame, const struct source_place *place, struct names *names) {
    const char *raw = best_name(frame, place);
    if (raw) {
        struct name name = names_of_symbol(names, raw);
        frame->symbol = name.symbol;
        frame->function = place->qualified_name ? place->qualified_name : name.demangled;
        frame->bare_name = place->name ? place->name : name.symbol;
    }
    frame->returns_no_pointer = place->returns_no_pointer;
    if (place->file) {
        frame->path = names_source_path(names, place->folder, place->file);
        frame->file = names_shorten_path(names, frame->path);
        frame->line = place->line;
    }
    frame->hash = frame->line ? g_str_hash(frame->symbol ? frame->symbol : "") * 31 + frame->line
                              : (guint)frame->address;
    ownership_of_frame(frame);
}

const struct location *module_locate(const struct module *module, uint64_t address) {
    struct loaded_module *self = with_files(module);
    struct location *location = g_hash_table_lookup(self->locations, GSIZE_TO_POINTER(address));
    if (location) return location;

    g_autoptr(GArray) places = g_array_new(false, true, sizeof(struct source_place));
    if (dwarf_of(self)) {
        debug_info_find(self->dwarf, address, places);
        note_fault(self, debug_info_fault(self->dwarf));
    }
    if (places->len == 0) g_array_set_size(places, 1);
    location = g_malloc(sizeof *location + places->len * sizeof *location->frames);
    location->count = places->len;
    for (uint32_t i = 0; i < places->len; i++) {
        struct frame *frame = &location->frames[i];
        *frame = (struct frame){.module = module, .address = address, .is_inlined = i + 1 < places->len};
        describe(frame, &g_array_index(places, struct source_place, i), self->context->names);
    }
    g_hash_table_insert(self->locations, GSIZE_TO_POINTER(address), location);
    return location;
}

bool frame_same_place(const struct frame *a, const struct frame *b) {
    if (a == b) return true;
    if (a->line != b->line || g_strcmp0(a->symbol, b->symbol) != 0) return false;
    bool same_module_name = strcmp(a->module->name, b->module->name) == 0;
    if (a->line == 0)
        return a->address == b->address && strcmp(a->module->build_id, b->module->build_id) == 0 &&
               (same_module_name || *a->module->build_id);
    return strcmp(a->path, b->path) == 0 ||
           (same_module_name && strcmp(last_part(a->path), last_part(b->path)) == 0);
}
