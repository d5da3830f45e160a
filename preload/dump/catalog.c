#include "dump/catalog.h"

#include "os/fault.h"
#include "os/memory.h"

#include <string.h>

struct type_number {
    uint64_t word;
    uint32_t index;
};

bool catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){0};
    catalog->type_numbers = TABLE_OF(struct type_number);
    catalog->site_numbers = memory_map((stack_id_limit() + 1UL) * sizeof *catalog->site_numbers);
    return catalog->site_numbers && VECTOR_RESERVE(&catalog->sites, 1);
}

void catalog_free(struct catalog *catalog) {
    memory_unmap(catalog->site_numbers);
    VECTOR_FREE(&catalog->sites);
    VECTOR_FREE(&catalog->ids);
    table_free(&catalog->type_numbers);
    VECTOR_FREE(&catalog->types);
}

uint32_t catalog_site_index(struct catalog *catalog, stack_id id) {
    // A program that overruns its blocks may have spoiled a side word.
    if (!id || id >= stack_id_limit()) id = STACK_UNKNOWN;
    if (!catalog->site_numbers[id]) {
        catalog->failed |=
            !VECTOR_PUSH(&catalog->ids, id) || !VECTOR_PUSH(&catalog->sites, (struct leaks_site){0});
        if (catalog->failed) return 0;
        catalog->site_numbers[id] = (uint32_t)catalog->sites.count;
    }
    return catalog->site_numbers[id] - 1;
}

struct leaks_site *catalog_site(struct catalog *catalog, stack_id id) {
    uint32_t index = catalog_site_index(catalog, id);
    return &catalog->sites.items[index];
}

struct reading {
    const uintptr_t *from;
    size_t count;
    uintptr_t words[3];
};

static void read_words(void *argument) {
    struct reading *reading = argument;
    for (size_t i = 0; i < reading->count; i++) reading->words[i] = reading->from[i];
}

// An object's first vtable has a zero offset and its type_info before the first function. Nothing else of
// a block's contents may reach the file.
static bool is_vtable(uintptr_t address) {
    struct reading table = {.from = (const uintptr_t *)address - 2, .count = 3};
    leaks_address unused;
    return fault_try(read_words, &table) && table.words[0] == 0 &&
           (!table.words[1] || stack_module_locate(table.words[1], &unused)) &&
           stack_module_locate(table.words[2], &unused);
}

uint32_t catalog_type_index(struct catalog *catalog, const struct block *block) {
    struct reading first = {.from = (const uintptr_t *)block->start, .count = 1};
    if (catalog->omits_types || block_size(block, block_word(block)) < sizeof(uintptr_t) ||
        !fault_try(read_words, &first))
        return LEAKS_NONE;
    uintptr_t word = first.words[0];
    if (word < PAGE_BYTES_MIN || word % sizeof word || word >> ADDRESS_BITS_MAX || heap_contains(word))
        return LEAKS_NONE;
    struct type_number *known = table_find(&catalog->type_numbers, word);
    leaks_address located;
    if (known || !stack_module_locate(word, &located)) return known ? known->index : LEAKS_NONE;
    uint32_t index = is_vtable(word) && VECTOR_PUSH(&catalog->types, located)
                         ? (uint32_t)catalog->types.count - 1
                         : LEAKS_NONE;
    known = table_insert(&catalog->type_numbers, word);
    if (known) known->index = index;
    return index;
}

void catalog_write(struct catalog *catalog, struct writer *writer) {
    struct stack_description stack;
    uint32_t frame_count = 0;
    writer->failed |= catalog->failed;
    if (writer->failed) return;
    writer_open_record(writer, LEAKS_FRAMES);
    for (size_t i = 0; i < catalog->sites.count; i++) {
        stack_describe(catalog->ids.items[i], &stack);
        writer_append(writer, stack.frames, stack.frame_count * sizeof *stack.frames);
        struct leaks_site *site = &catalog->sites.items[i];
        site->first_frame = frame_count;
        site->frame_count = (uint16_t)stack.frame_count;
        site->allocator = (uint8_t)stack.allocator;
        site->truncated = stack.truncated;
        writer->failed |= __builtin_add_overflow(frame_count, stack.frame_count, &frame_count);
    }
    WRITER_ADD_VECTOR(writer, LEAKS_SITES, &catalog->sites);
    WRITER_ADD_VECTOR(writer, LEAKS_TYPES, &catalog->types);
    for (size_t i = 0; i < stack_module_count(); i++) {
        const struct stack_module *module = stack_module_get(i);
        writer_add_record(writer, LEAKS_MODULE, &module->identity, sizeof module->identity);
        writer_append(writer, module->path, strlen(module->path) + 1);
    }
}
