#include "base/table.h"

#include "os/memory.h"

#include <string.h>

enum { FIRST_CAPACITY = 64 };

static uint64_t *slot(const struct table *table, size_t index) {
    return (uint64_t *)(table->records + (index & (table->capacity - 1)) * table->record_size);
}

// The slot that holds the key, or the empty one where it belongs.
static uint64_t *probe(const struct table *table, uint64_t key) {
    size_t index = table_hash(key);
    while (*slot(table, index) && *slot(table, index) != key) index++;
    return slot(table, index);
}

void *table_find(const struct table *table, uint64_t key) {
    if (!table->count) return NULL;
    uint64_t *record = probe(table, key);
    return *record ? record : NULL;
}

static bool grow(struct table *table) {
    struct table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    larger.records = memory_map(larger.capacity * larger.record_size);
    if (!larger.records) return false;
    TABLE_EACH (uint64_t, record, table) memcpy(probe(&larger, *record), record, table->record_size);
    memory_unmap(table->records);
    *table = larger;
    return true;
}

void *table_insert(struct table *table, uint64_t key) {
    uint64_t *record = table_find(table, key);
    if (record) return record;
    if (2 * table->count >= table->capacity && !grow(table)) return NULL;
    record = probe(table, key);
    *record = key;
    table->count++;
    return record;
}

// Later records of the same run move back into the hole, unless that would put them before their home.
void table_remove(struct table *table, void *record) {
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)((char *)record - table->records) / table->record_size;
    for (size_t next = hole + 1; *slot(table, next); next++) {
        if (((next - table_hash(*slot(table, next))) & mask) < next - hole) continue;
        memcpy(slot(table, hole), slot(table, next), table->record_size);
        hole = next;
    }
    memset(slot(table, hole), 0, table->record_size);
    table->count--;
}

void table_free(struct table *table) {
    memory_unmap(table->records);
    *table = (struct table){.record_size = table->record_size};
}

void *table_next(const struct table *table, const void *previous) {
    size_t at = previous ? (size_t)((const char *)previous - table->records) + table->record_size : 0;
    for (; at < table->capacity * table->record_size; at += table->record_size)
        if (*(uint64_t *)(table->records + at)) return table->records + at;
    return NULL;
}
