// Finds the call chains that could be the same calls as a given one, seen through another build.
#pragma once

#include "read/baseline_file.h"

struct chain_index;

struct chain_index *chain_index_new(void);
void chain_index_free(struct chain_index *index);

// Only chains of one `kind` are compared. The chain must outlive the index.
void chain_index_add(struct chain_index *index, uint64_t kind, const struct call_chain *chain, void *value);

// The values of the chains that have all the functions of `chain` and more only in its gaps, or the other
// way round. The caller frees the array.
GPtrArray *chain_index_find(struct chain_index *index, uint64_t kind, const struct call_chain *chain);
