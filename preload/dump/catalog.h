// Numbers the sites and C++ types that one file speaks of, and writes them with their frames and modules.
// For a stopped world or a snapshot, under os/fault.h.
#pragma once

#include "base/table.h"
#include "dump/writer.h"
#include "heap/block.h"

struct catalog {
    uint32_t *site_numbers; // by stack_id; one more than the index
    VECTOR(struct leaks_site) sites;
    VECTOR(stack_id) ids;
    struct table type_numbers;
    VECTOR(leaks_address) types;
    bool omits_types; // since reading a block may wait for userfaultfd
    bool failed;      // memory was short
};

// False if memory is short. Free it in either case.
bool catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

uint32_t catalog_site_index(struct catalog *catalog, stack_id id);
// Valid until another is added.
struct leaks_site *catalog_site(struct catalog *catalog, stack_id id);
// LEAKS_NONE unless the block begins with what looks like a vtable pointer.
uint32_t catalog_type_index(struct catalog *catalog, const struct block *block);

// Last, since locating an address can add a module.
void catalog_write(struct catalog *catalog, struct writer *writer);
