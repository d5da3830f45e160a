#include "analysis/holdings.h"

#include "analysis/origin.h"
#include "read/progress.h"

#include <inttypes.h>
#include <string.h>

static const struct frame *origin_of(const struct stack *stack) {
    return stack->count ? stack->frames[origin_index(stack)] : NULL;
}

// One line of source is one origin, however often it was inlined.
static char *origin_key(const struct frame *origin) {
    if (!origin) return g_strdup("");
    if (origin->function && origin->line)
        return g_strdup_printf("%s %s:%" PRIu32, origin->function, origin->file, origin->line);
    return g_strdup_printf("%s+%" PRIx64, origin->module->path, origin->address);
}

// The first index that was offered with this key, which the table takes over.
static uint32_t first_with_key(GHashTable *firsts, char *key, uint32_t index) {
    gpointer first = NULL;
    if (g_hash_table_lookup_extended(firsts, key, NULL, &first)) {
        g_free(key);
        return GPOINTER_TO_UINT(first);
    }
    g_hash_table_insert(firsts, key, GUINT_TO_POINTER(index));
    return index;
}

static void find_likeness(struct holdings *holdings) {
    const struct process *process = holdings->process;
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    holdings->origin_of_site = g_new(uint32_t, process->site_count);
    for (uint32_t i = 0; i < process->site_count; i++) {
        progress_show("Reading symbols", i, process->site_count);
        const struct frame *origin = origin_of(&result_site(holdings->result, process, i)->stack);
        holdings->origin_of_site[i] = first_with_key(firsts, origin_key(origin), i);
    }
    g_hash_table_remove_all(firsts);
    holdings->class_of_type = g_new(uint32_t, process->type_count);
    for (uint32_t i = 0; i < process->type_count; i++) {
        const char *name = symbolizer_class(holdings->result->symbolizer, process, i);
        holdings->class_of_type[i] = name ? first_with_key(firsts, g_strdup(name), i) : LEAKS_NONE;
    }
    progress_clear();
}

struct holdings *holdings_new(const struct result *result, const struct process *process, GError **error) {
    struct holdings *holdings = g_new(struct holdings, 1);
    *holdings = (struct holdings){.result = result,
                                  .process = process,
                                  .roots = named_roots_find(result->symbolizer, process),
                                  .ends = g_ptr_array_new()};
    if (!heap_graph_init(&holdings->graph, process->nodes, process->node_count, process->node_edges,
                         holdings->roots.edges, holdings->roots.edge_count, holdings->roots.roots->len)) {
        failure_set(error, "the graph of process %" PRIu32 " has more than 4 billion blocks or pointers",
                    process->header.pid);
        holdings_free(holdings);
        return NULL;
    }
    find_likeness(holdings);
    return holdings;
}

void holdings_free(struct holdings *holdings) {
    if (!holdings) return;
    named_roots_clear(&holdings->roots);
    holder_tree_clear(&holdings->tree);
    heap_graph_clear(&holdings->graph);
    g_ptr_array_unref(holdings->ends);
    g_free(holdings->origin_of_site);
    g_free(holdings->class_of_type);
    g_free(holdings);
}

static struct block_likeness start_over(struct holdings *holdings) {
    holder_tree_clear(&holdings->tree);
    g_ptr_array_set_size(holdings->ends, 0);
    holdings->total = (struct leaks_amount){0};
    return (struct block_likeness){holdings->origin_of_site, holdings->class_of_type};
}

void holdings_find_largest(struct holdings *holdings) {
    struct block_likeness likeness = start_over(holdings);
    holdings->tree = holder_tree_of_dominators(&holdings->graph, holdings->roots.lasting, likeness);
    for (const struct holder *root = holdings->tree.largest; root; root = root->sibling)
        amount_add(&holdings->total, root->total);
}

static gint compare_most_wanted_first(gconstpointer a, gconstpointer b) {
    uint64_t x = (*(const struct holder *const *)a)->wanted.bytes;
    uint64_t y = (*(const struct holder *const *)b)->wanted.bytes;
    return (x < y) - (x > y);
}

void holdings_find_paths(struct holdings *holdings, const char *id, const struct stack *stack) {
    const struct process *process = holdings->process;
    bool *is_wanted = g_new(bool, process->site_count);
    for (uint32_t i = 0; i < process->site_count; i++) {
        const struct site *site = result_site(holdings->result, process, i);
        is_wanted[i] = stack ? stack_equal(&site->stack, stack) : strcmp(site->id, id) == 0;
    }

    struct block_likeness likeness = start_over(holdings);
    holdings->tree = holder_tree_of_paths(&holdings->graph, holdings->roots.lasting, likeness, is_wanted);
    g_free(is_wanted);
    for (guint i = 0; i < holdings->tree.holders->len; i++) {
        struct holder *step = g_ptr_array_index(holdings->tree.holders, i);
        if (step->wanted.blocks) g_ptr_array_add(holdings->ends, step);
        amount_add(&holdings->total, step->wanted);
    }
    g_ptr_array_sort(holdings->ends, compare_most_wanted_first);
}

const struct named_root *holdings_root(const struct holdings *holdings, uint32_t root) {
    return g_ptr_array_index(holdings->roots.roots, root);
}

const struct site *holdings_site(const struct holdings *holdings, const struct holder *step) {
    return result_site(holdings->result, holdings->process, step->site);
}

const struct frame *holdings_origin(const struct holdings *holdings, const struct holder *step) {
    return origin_of(&holdings_site(holdings, step)->stack);
}

const char *holdings_class(const struct holdings *holdings, const struct holder *step) {
    return symbolizer_class(holdings->result->symbolizer, holdings->process, step->class);
}
