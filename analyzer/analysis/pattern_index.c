#include "analysis/pattern_index.h"

#include <stdint.h>
#include <string.h>

// Each pattern is filed under one run of this many literal bytes.
enum { KEY_SIZE = sizeof(uint32_t) };

struct pattern_index {
    GHashTable *by_key; // key -> GPtrArray of values
    GPtrArray *keyless; // the values of patterns with no such run
    GPtrArray *candidates;
};

static void *key_at(const char *text) {
    uint32_t key = 0;
    memcpy(&key, text, KEY_SIZE);
    return GUINT_TO_POINTER(key);
}

struct pattern_index *pattern_index_new(void) {
    struct pattern_index *index = g_new(struct pattern_index, 1);
    index->by_key = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    index->keyless = g_ptr_array_new();
    index->candidates = g_ptr_array_new();
    return index;
}

void pattern_index_free(struct pattern_index *index) {
    g_hash_table_unref(index->by_key);
    g_ptr_array_unref(index->keyless);
    g_ptr_array_unref(index->candidates);
    g_free(index);
}

void pattern_index_add(struct pattern_index *index, const char *pattern, const char *wildcards, void *value) {
    // The least used key keeps patterns with a common prefix apart.
    void *best = NULL;
    unsigned least = G_MAXUINT;
    size_t run = 0;
    for (const char *at = pattern; *at; at++) {
        run = strchr(wildcards, *at) ? 0 : run + 1;
        if (run < KEY_SIZE) continue;
        void *key = key_at(at + 1 - KEY_SIZE);
        const GPtrArray *filed = g_hash_table_lookup(index->by_key, key);
        unsigned uses = filed ? filed->len : 0;
        if (uses > least) continue;
        least = uses;
        best = key;
    }
    if (least == 0) g_hash_table_insert(index->by_key, best, g_ptr_array_new());
    g_ptr_array_add(best ? g_hash_table_lookup(index->by_key, best) : index->keyless, value);
}

const GPtrArray *pattern_index_candidates(struct pattern_index *index, const char *text) {
    g_ptr_array_set_size(index->candidates, 0);
    g_ptr_array_extend(index->candidates, index->keyless, NULL, NULL);
    size_t length = g_hash_table_size(index->by_key) ? strlen(text) : 0;
    for (size_t at = 0; at + KEY_SIZE <= length; at++) {
        GPtrArray *filed = g_hash_table_lookup(index->by_key, key_at(text + at));
        if (filed) g_ptr_array_extend(index->candidates, filed, NULL, NULL);
    }
    return index->candidates;
}
