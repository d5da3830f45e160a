// The sites of a result, symbolized on demand and shared between processes.
#pragma once

#include "analysis/result.h"

struct site_table *site_table_new(const struct recording *recording, struct symbolizer *symbolizer);
void site_table_free(struct site_table *table);

// The first call for a process's site adds its reachable, reclaimed and temporary blocks to the totals.
struct site *site_table_get(struct site_table *table, const struct process *process, uint32_t index);

// struct site *: those asked for so far, by index.
GPtrArray *site_table_sites(const struct site_table *table);
