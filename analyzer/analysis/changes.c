#include "analysis/changes.h"

#include <string.h>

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

static void file_by_id(struct changes *changes, GHashTable *by_stack) {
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
        file_change(changes, sum);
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
        file_by_id(&changes, by_stack);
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
