#include "analysis/changes.h"

#include <string.h>

enum { TWINS_TRIED = 64 };

struct comparison {
    enum memory_kind kind;
    GHashTable *by_stack; // const struct stack * -> struct change *
};

static void add_amount(const struct comparison *comparison, const char *id, const struct site *site,
                       struct leaks_amount amount, bool is_after) {
    if (amount.blocks == 0) return;
    struct change *change = g_hash_table_lookup(comparison->by_stack, &site->stack);
    if (!change) {
        change = g_new(struct change, 1);
        *change = (struct change){.kind = comparison->kind};
        g_hash_table_insert(comparison->by_stack, (gpointer)&site->stack, change);
    }
    change->id = id;
    change->site = site;
    amount_add(is_after ? &change->after : &change->before, amount);
}

static void add_result(const struct comparison *comparison, const struct result *result, bool is_after) {
    if (comparison->kind == MEMORY_LOST) {
        for (guint i = 0; i < result->leaks->len; i++) {
            const struct leak *leak = g_ptr_array_index(result->leaks, i);
            if (leak->verdict.status == LEAK_NEW)
                add_amount(comparison, leak->id, leak->site, leak->total, is_after);
        }
        for (guint i = 0; i < result->reclaimed->len; i++) {
            const struct site *site = g_ptr_array_index(result->reclaimed, i);
            add_amount(comparison, site->id, site, site->reclaimed, is_after);
        }
        return;
    }
    const GPtrArray *sites = result_all_sites(result);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = g_ptr_array_index(sites, i);
        add_amount(comparison, site->id, site, site->reachable, is_after);
    }
}

static uint64_t size_of_change(const struct change *change) {
    return MAX(change->before.bytes, change->after.bytes) - MIN(change->before.bytes, change->after.bytes);
}

// Among those of one id, a stack that still exists comes first: its lines are those of today's source.
static gint compare_within_id(gconstpointer a, gconstpointer b) {
    const struct change *x = *(const struct change *const *)a;
    const struct change *y = *(const struct change *const *)b;
    int order = strcmp(x->id, y->id);
    if (order) return order;
    bool x_stands_out = x->after.blocks && size_of_change(x);
    bool y_stands_out = y->after.blocks && size_of_change(y);
    if (x_stands_out != y_stands_out) return x_stands_out ? -1 : 1;
    return (size_of_change(x) < size_of_change(y)) - (size_of_change(x) > size_of_change(y));
}

static void file_change(struct changes *changes, struct change change) {
    amount_add(&changes->totals[change.kind].before, change.before);
    amount_add(&changes->totals[change.kind].after, change.after);
    struct leaks_amount before = change.before;
    struct leaks_amount after = change.after;
    if (before.bytes == after.bytes && before.blocks == after.blocks) return;

    bool is_more = after.bytes != before.bytes ? after.bytes > before.bytes : after.blocks > before.blocks;
    if (is_more)
        change.type = before.blocks ? CHANGE_GREW : CHANGE_APPEARED;
    else
        change.type = after.blocks ? CHANGE_SHRANK : CHANGE_WENT_AWAY;
    changes->totals[change.kind].counts[change.type]++;
    g_array_append_val(changes->list, change);
}

static GArray *merge_by_id(GHashTable *by_stack) {
    GArray *merged = g_array_new(false, false, sizeof(struct change));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    GHashTableIter iterator;
    gpointer change = NULL;
    g_hash_table_iter_init(&iterator, by_stack);
    while (g_hash_table_iter_next(&iterator, NULL, &change)) g_ptr_array_add(sorted, change);
    g_ptr_array_sort(sorted, compare_within_id);

    for (guint i = 0; i < sorted->len;) {
        struct change sum = *(struct change *)g_ptr_array_index(sorted, i);
        for (i++; i < sorted->len; i++) {
            const struct change *next = g_ptr_array_index(sorted, i);
            if (strcmp(next->id, sum.id) != 0) break;
            amount_add(&sum.before, next->before);
            amount_add(&sum.after, next->after);
        }
        g_array_append_val(merged, sum);
    }
    return merged;
}

// Whether the functions of one stack are those of the other with some left out.
static bool differ_by_hidden_calls(const struct stack *a, const struct stack *b) {
    const struct stack *shorter = a->shown <= b->shown ? a : b;
    const struct stack *longer = shorter == a ? b : a;
    uint32_t matched = 0;
    for (uint32_t i = 0; i < longer->shown && matched < shorter->shown; i++)
        matched += g_strcmp0(longer->frames[i]->function, shorter->frames[matched]->function) == 0;
    return matched == shorter->shown;
}

// NULL unless only one of the results has this id, and its allocating function has a name.
static char *evidence_of(const struct change *change) {
    const struct stack *stack = &change->site->stack;
    if ((change->before.blocks && change->after.blocks) || stack->count == 0) return NULL;
    struct leaks_amount amount = change->after.blocks ? change->after : change->before;
    const char *function = stack->frames[stack->own]->function;
    return function ? g_strdup_printf("%" G_GUINT64_FORMAT " %s", amount.bytes / amount.blocks, function)
                    : NULL;
}

static void adopt_twin(struct change *appeared, GPtrArray *gone) {
    const struct stack *stack = &appeared->site->stack;
    for (guint i = 0; i < MIN(gone->len, TWINS_TRIED); i++) {
        struct change *twin = g_ptr_array_index(gone, i);
        const struct stack *old = &twin->site->stack;
        bool is_rebuilt =
            strcmp(stack->frames[stack->own]->module->build_id, old->frames[old->own]->module->build_id) != 0;
        if (!is_rebuilt || !differ_by_hidden_calls(stack, old)) continue;
        appeared->before = twin->before;
        twin->before = (struct leaks_amount){0};
        g_ptr_array_remove_index_fast(gone, i);
        return;
    }
}

// An optimiser can drop a function from a stack without a trace, which changes the id. What then seems to
// go away in one build and to appear in the other, with blocks of the same size, is one site.
static void pair_across_builds(GArray *merged) {
    g_autoptr(GHashTable) gone_by_evidence =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < merged->len; i++) {
        struct change *change = &g_array_index(merged, struct change, i);
        g_autofree char *evidence = change->before.blocks ? evidence_of(change) : NULL;
        if (!evidence) continue;
        if (!g_hash_table_contains(gone_by_evidence, evidence))
            g_hash_table_insert(gone_by_evidence, g_strdup(evidence), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(gone_by_evidence, evidence), change);
    }
    for (guint i = 0; i < merged->len; i++) {
        struct change *change = &g_array_index(merged, struct change, i);
        g_autofree char *evidence = change->after.blocks ? evidence_of(change) : NULL;
        GPtrArray *gone = evidence ? g_hash_table_lookup(gone_by_evidence, evidence) : NULL;
        if (gone) adopt_twin(change, gone);
    }
}

static gint compare_for_reading(gconstpointer a, gconstpointer b) {
    const struct change *x = a;
    const struct change *y = b;
    if (x->kind != y->kind) return x->kind < y->kind ? -1 : 1;
    if (change_is_more(x) != change_is_more(y)) return change_is_more(x) ? -1 : 1;
    if (size_of_change(x) != size_of_change(y)) return size_of_change(x) > size_of_change(y) ? -1 : 1;
    return strcmp(x->id, y->id);
}

struct changes changes_find(const struct result *before, const struct result *after) {
    struct changes changes = {.after = after,
                              .unchecked = before->unchecked->len + after->unchecked->len,
                              .list = g_array_new(false, false, sizeof(struct change))};
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        g_autoptr(GHashTable) by_stack = g_hash_table_new_full(stack_hash, stack_equal, NULL, g_free);
        struct comparison comparison = {kind, by_stack};
        add_result(&comparison, before, false);
        add_result(&comparison, after, true);
        g_autoptr(GArray) merged = merge_by_id(by_stack);
        pair_across_builds(merged);
        for (guint i = 0; i < merged->len; i++)
            file_change(&changes, g_array_index(merged, struct change, i));
    }
    g_array_sort(changes.list, compare_for_reading);
    return changes;
}

void changes_clear(struct changes *changes) {
    g_clear_pointer(&changes->list, g_array_unref);
}

const char *memory_kind_name(enum memory_kind kind) {
    return kind == MEMORY_LOST ? "lost" : "reachable";
}

const char *change_type_name(enum change_type type) {
    static const char *const names[CHANGE_TYPE_COUNT] = {"appeared", "grew", "shrank", "went-away"};
    return names[type];
}
