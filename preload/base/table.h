// A hash table from 64-bit keys, never 0, to records of one size, in the library's own memory.
// A record begins with its key, and moves when the table changes.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
    size_t record_size;
    size_t count, capacity;
    char *records;
};

#define TABLE_OF(type) ((struct table){.record_size = sizeof(type)})

void *table_find(const struct table *table, uint64_t key);
// Finds the record, or adds one that is zero but for its key. NULL if memory is short.
void *table_insert(struct table *table, uint64_t key);
void table_remove(struct table *table, void *record);
void table_free(struct table *table);

// The record after `previous`, or the first if that is NULL.
void *table_next(const struct table *table, const void *previous);
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `record`
#define TABLE_EACH(type, record, table) for (type *record = NULL; (record = table_next(table, record));)

static inline uint64_t table_hash(uint64_t key) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 29;
}
