#include "analysis/chain_index.h"

#include <string.h>

struct item {
    const struct call_chain *chain;
    uint64_t kind;
    uint64_t mask; // one bit for each name, to refuse most pairs at once
    void *value;
};

// Both tables map a kind and a name to a GArray of struct item.
struct chain_index {
    GHashTable *by_each_name;
    GHashTable *by_one_name;
};

struct chain_index *chain_index_new(void) {
    struct chain_index *index = g_new(struct chain_index, 1);
    index->by_each_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    index->by_one_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return index;
}

void chain_index_free(struct chain_index *index) {
    g_hash_table_unref(index->by_each_name);
    g_hash_table_unref(index->by_one_name);
    g_free(index);
}

static void *key_of(uint64_t kind, const char *name) {
    return GSIZE_TO_POINTER(leaks_checksum(kind, (const void *)&name, sizeof name));
}

static struct item item_of(uint64_t kind, const struct call_chain *chain, void *value) {
    struct item item = {.chain = chain, .kind = kind, .value = value};
    for (unsigned i = 0; i < chain->length; i++)
        item.mask |= UINT64_C(1) << (GPOINTER_TO_SIZE(key_of(0, chain->names[i])) >> 58);
    return item;
}

// The key of the chain's name that has the fewest items in `table`.
static void *rarest_key(GHashTable *table, const struct item *item) {
    void *rarest = NULL;
    unsigned least = G_MAXUINT;
    for (unsigned i = 0; i < item->chain->length && least > 0; i++) {
        void *key = key_of(item->kind, item->chain->names[i]);
        const GArray *items = g_hash_table_lookup(table, key);
        if (items && items->len >= least) continue;
        least = items ? items->len : 0;
        rarest = key;
    }
    return rarest;
}

static void file_item(GHashTable *table, void *key, const struct item *item) {
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, key, g_array_new(false, false, sizeof *item));
    g_array_append_vals(g_hash_table_lookup(table, key), item, 1);
}

void chain_index_add(struct chain_index *index, uint64_t kind, const struct call_chain *chain, void *value) {
    struct item item = item_of(kind, chain, value);
    file_item(index->by_one_name, rarest_key(index->by_each_name, &item), &item);
    for (unsigned i = 0; i < chain->length; i++)
        file_item(index->by_each_name, key_of(kind, chain->names[i]), &item);
}

static bool fits_in(const struct item *shorter, const struct item *longer) {
    if (shorter->mask & ~longer->mask || shorter->kind != longer->kind) return false;
    const struct call_chain *part = shorter->chain;
    const struct call_chain *whole = longer->chain;
    if (part->length >= whole->length) return false;
    unsigned at = 0;
    for (unsigned i = 0; i < part->length; i++, at++) {
        while (at < whole->length && whole->names[at] != part->names[i] && part->gaps >> i & 1) at++;
        if (at == whole->length || whole->names[at] != part->names[i]) return false;
    }
    // Anything may lie beyond a stack that was cut short, or a function that was started through a pointer.
    return at == whole->length || strcmp(part->names[part->length - 1], "main") != 0;
}

GPtrArray *chain_index_find(struct chain_index *index, uint64_t kind, const struct call_chain *chain) {
    GPtrArray *values = g_ptr_array_new();
    struct item wanted = item_of(kind, chain, NULL);
    const GArray *longer = g_hash_table_lookup(index->by_each_name, rarest_key(index->by_each_name, &wanted));
    for (unsigned i = 0; longer && i < longer->len; i++) {
        const struct item *item = &g_array_index(longer, struct item, i);
        if (fits_in(&wanted, item)) g_ptr_array_add(values, item->value);
    }
    for (unsigned name = 0; name < chain->length; name++) {
        const GArray *shorter = g_hash_table_lookup(index->by_one_name, key_of(kind, chain->names[name]));
        for (unsigned i = 0; shorter && i < shorter->len; i++) {
            const struct item *item = &g_array_index(shorter, struct item, i);
            if (fits_in(item, &wanted)) g_ptr_array_add(values, item->value);
        }
    }
    return values;
}
