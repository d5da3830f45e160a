// A leak's id: the same in every run and build, since it stands for function names alone.
#pragma once

#include "analysis/result.h"

// `process` is any that has this stack.
void leak_id_of(struct symbolizer *symbolizer, const struct process *process, const struct stack *stack,
                char id[LEAK_ID_SIZE]);

// Two calls in one function have the same names. Gives all but the first of such leaks, in the
// order of the source, an id of their own. The leaks in the set `settled`, which may be NULL, keep theirs.
void leak_id_separate(const struct result *result, GHashTable *settled);

// By id, then in the order of the source, which is the same in every run.
int leak_id_compare_sites(const struct site *a, const struct site *b);
