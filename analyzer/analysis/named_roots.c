#include "analysis/named_roots.h"

#include <inttypes.h>

// Without symbols, pointers that lie this close together are taken for one array or structure.
enum { UNNAMED_GLOBAL_GAP = 64 };

struct naming {
    struct symbolizer *symbolizer;
    const struct process *process;
    GHashTable *by_place; // of the kind in hand: a place -> the root's index + 1
    leaks_address unnamed_start;
    leaks_address unnamed_last;
};

static void free_root(gpointer root) {
    g_free(((struct named_root *)root)->name);
    g_free(root);
}

static char *name_thread(const struct process *process, const char *what, uint64_t tid) {
    if (tid == process->header.pid) return g_strdup_printf("%s of the main thread", what);
    for (size_t i = 0; i < process->thread_count; i++)
        if (process->threads[i].tid == tid && process->threads[i].name[0])
            return g_strdup_printf("%s of thread %" PRIu64 " (%.15s)", what, tid, process->threads[i].name);
    return g_strdup_printf("%s of thread %" PRIu64, what, tid);
}

static char *name_global(const struct naming *naming, const struct module *module, leaks_address place) {
    const char *variable = symbolizer_variable(naming->symbolizer, naming->process, place, NULL);
    if (variable) return g_strdup(variable);
    return g_strdup_printf("%s+0x%" PRIx64, module->name, place & ((UINT64_C(1) << LEAKS_MODULE_SHIFT) - 1));
}

static struct named_root *new_root(const struct naming *naming, enum leaks_root_kind kind, uint64_t place) {
    struct named_root *root = g_new0(struct named_root, 1);
    root->kind = kind;
    switch (kind) {
    case LEAKS_ROOT_GLOBAL:
        root->module = symbolizer_module(naming->symbolizer, naming->process, place);
        root->name = name_global(naming, root->module, place);
        break;
    case LEAKS_ROOT_STACK: root->name = name_thread(naming->process, "the stack", place); break;
    case LEAKS_ROOT_TLS: root->name = name_thread(naming->process, "the thread-local data", place); break;
    case LEAKS_ROOT_MAPPING: root->name = g_strdup_printf("the mapping at 0x%" PRIx64, place); break;
    case LEAKS_ROOT_KERNEL: root->name = g_strdup("an epoll set, timer or pipe"); break;
    case LEAKS_ROOT_DECLARED: root->name = g_strdup("a root that the program declared"); break;
    }
    return root;
}

// The same for all words of one named root.
static uint64_t place_of_whole(struct naming *naming, const struct leaks_root *word) {
    if (word->kind == LEAKS_ROOT_KERNEL || word->kind == LEAKS_ROOT_DECLARED) return 0;
    if (word->kind != LEAKS_ROOT_GLOBAL) return word->place;

    uint64_t offset = 0;
    if (symbolizer_variable(naming->symbolizer, naming->process, word->place, &offset))
        return word->place - offset;
    if (!naming->unnamed_last || word->place - naming->unnamed_last > UNNAMED_GLOBAL_GAP)
        naming->unnamed_start = word->place;
    naming->unnamed_last = word->place;
    return naming->unnamed_start;
}

static void add_kind(struct named_roots *named, struct naming *naming, enum leaks_root_kind kind) {
    g_hash_table_remove_all(naming->by_place);
    for (size_t i = 0; i < naming->process->root_count; i++) {
        const struct leaks_root *word = &naming->process->roots[i];
        if (word->kind != kind) continue;
        uint64_t place = place_of_whole(naming, word);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(naming->by_place, GSIZE_TO_POINTER(place)));
        if (number == 0) {
            g_ptr_array_add(named->roots, new_root(naming, kind, place));
            number = named->roots->len;
            g_hash_table_insert(naming->by_place, GSIZE_TO_POINTER(place), GUINT_TO_POINTER(number));
        }
        named->edges[named->edge_count++] = (struct heap_root_edge){number - 1, word->node};
    }
}

struct named_roots named_roots_find(struct symbolizer *symbolizer, const struct process *process) {
    struct named_roots named = {.roots = g_ptr_array_new_with_free_func(free_root),
                                .edges = g_new(struct heap_root_edge, process->root_count),
                                .edge_count = 0};
    g_autoptr(GHashTable) by_place = g_hash_table_new(NULL, NULL);
    struct naming naming = {.symbolizer = symbolizer, .process = process, .by_place = by_place};
    add_kind(&named, &naming, LEAKS_ROOT_GLOBAL);
    add_kind(&named, &naming, LEAKS_ROOT_TLS);
    add_kind(&named, &naming, LEAKS_ROOT_DECLARED);
    named.lasting = named.roots->len;
    add_kind(&named, &naming, LEAKS_ROOT_STACK);
    add_kind(&named, &naming, LEAKS_ROOT_MAPPING);
    add_kind(&named, &naming, LEAKS_ROOT_KERNEL);
    return named;
}

void named_roots_clear(struct named_roots *named) {
    g_clear_pointer(&named->roots, g_ptr_array_unref);
    g_clear_pointer(&named->edges, g_free);
}

const char *named_root_kind(const struct named_root *root) {
    static const char *const names[] = {
        [LEAKS_ROOT_GLOBAL] = "global",   [LEAKS_ROOT_STACK] = "stack",   [LEAKS_ROOT_TLS] = "thread-local",
        [LEAKS_ROOT_MAPPING] = "mapping", [LEAKS_ROOT_KERNEL] = "kernel", [LEAKS_ROOT_DECLARED] = "declared",
    };
    return names[root->kind];
}
