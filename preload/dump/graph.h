// Writes the reachable blocks, the pointers between them and the roots that hold them.
#pragma once

#include "dump/catalog.h"
#include "mark/block_graph.h"
#include "roots/roots.h"

// `reachable` is not connected yet. `pid` is the process that the threads belong to.
void graph_write(struct block_graph *reachable, struct roots *roots, uint32_t pid, struct catalog *catalog,
                 struct writer *writer);
