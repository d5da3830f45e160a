// The sites of a recording, symbolized on demand and shared between processes.
#pragma once

#include "analysis/leak.h"

// Symbolizes at once only the sites that have lost, reclaimed or temporary blocks, or a misuse.
struct site_table *site_table_new(const struct recording *recording, struct symbolizer *symbolizer);
void site_table_free(struct site_table *table);

// The first call for a process's site adds its reachable, reclaimed and temporary blocks to the totals.
const struct site *site_table_get(struct site_table *table, const struct process *process, uint32_t index);

// const struct site *: those asked for so far, by index.
const GPtrArray *site_table_sites(const struct site_table *table);
// The same array, once every site of the recording is in it.
const GPtrArray *site_table_complete(struct site_table *table);
