#include "analysis/leak_id.h"

#include "analysis/signature.h"

#include <string.h>

static void format_id(uint64_t hash, char id[LEAK_ID_SIZE]) {
    g_snprintf(id, LEAK_ID_SIZE, "%08x", (unsigned)(hash >> 32 ^ hash));
}

void leak_id_of(struct symbolizer *symbolizer, const struct process *process, const struct stack *stack,
                char id[LEAK_ID_SIZE]) {
    struct signature signature;
    signature_of(&signature, symbolizer, process, stack);
    uint64_t hash = 0;
    for (unsigned i = 0; i < signature.chain.length; i++)
        hash = signature_hash_text(hash, signature.names[i]);
    for (uint32_t i = 0; signature.is_nameless && i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        if (!frame->module->is_runtime && !frame->is_inlined)
            hash = signature_hash_number(hash, frame->address);
    }
    if (stack->allocator == LEAKS_BY_FREE) hash = signature_hash_text(hash, "free");
    format_id(hash, id);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_places(const struct frame *a, const struct frame *b) {
    if (a == b) return 0;
    int order = strcmp(a->path ? basename(a->path) : "", b->path ? basename(b->path) : "");
    return order ? order : a->line || b->line ? COMPARE(a->line, b->line) : COMPARE(a->address, b->address);
}

static const struct frame *next_frame(const struct stack *stack, uint32_t *at, bool own_only) {
    while (*at > 0 && own_only && !stack->frames[*at - 1]->is_own) --*at;
    return *at > 0 ? stack->frames[--*at] : NULL;
}

// Outermost first.
static int compare_stacks(const struct stack *a, const struct stack *b, bool own_only) {
    uint32_t in_a = a->shown;
    uint32_t in_b = b->shown;
    for (;;) {
        const struct frame *from_a = next_frame(a, &in_a, own_only);
        const struct frame *from_b = next_frame(b, &in_b, own_only);
        int order = from_a && from_b ? compare_places(from_a, from_b) : COMPARE(!from_b, !from_a);
        if (order || !from_a) return order;
    }
}

int leak_id_compare_sites(const struct site *a, const struct site *b) {
    int order = strcmp(a->id, b->id);
    if (order == 0) order = compare_stacks(&a->stack, &b->stack, true);
    if (order == 0) order = compare_stacks(&a->stack, &b->stack, false);
    if (order == 0) order = COMPARE(a->stack.allocator, b->stack.allocator);
    return order ? order : COMPARE(a->index, b->index);
}

static int compare_leaks(const void *a, const void *b) {
    return leak_id_compare_sites((*(struct leak *const *)a)->site, (*(struct leak *const *)b)->site);
}

void leak_id_separate(GPtrArray *unordered) {
    g_autoptr(GPtrArray) leaks = g_ptr_array_new();
    g_ptr_array_extend(leaks, unordered, NULL, NULL);
    g_ptr_array_sort(leaks, compare_leaks);

    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal); // an id -> its leak
    for (unsigned i = 0; i < leaks->len; i++) {
        struct leak *leak = leaks->pdata[i];
        if (!leak->verdict.match.gives_id) continue;
        memcpy(leak->id, leak->verdict.match.entry->id, LEAK_ID_SIZE);
        if (!g_hash_table_contains(owners, leak->id)) g_hash_table_insert(owners, leak->id, leak);
    }
    const char *shared = "";
    uint64_t ordinal = 0;
    for (unsigned i = 0; i < leaks->len; i++) {
        struct leak *leak = leaks->pdata[i];
        if (g_hash_table_lookup(owners, leak->id) == leak) continue;
        if (strcmp(shared, leak->site->id) != 0) ordinal = 0;
        shared = leak->site->id;
        while (g_hash_table_contains(owners, leak->id))
            format_id(signature_hash_number(signature_hash_text(0, shared), ++ordinal), leak->id);
        g_hash_table_insert(owners, leak->id, leak);
    }
}
