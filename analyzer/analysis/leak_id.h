// A leak's id: the same in every run and build, since it stands for function names alone.
#pragma once

#include "analysis/leak.h"

// `process` is any that has this stack.
void leak_id_of(struct symbolizer *symbolizer, const struct process *process, const struct stack *stack,
                char id[LEAK_ID_SIZE]);

// Two calls in one function have the same names. Gives all but the first of such leaks, in the
// order of the source, an id of their own. A known leak keeps the id that its entry has.
void leak_id_separate(GPtrArray *unordered);

// By id, then in the order of the source, which is the same in every run.
int leak_id_compare_sites(const struct site *a, const struct site *b);
