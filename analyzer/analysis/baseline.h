// Pairs a result's leaks with a baseline's entries.
//
// An entry excuses one leak, so a second leak through the same functions is new. Evidence decides which of
// them is the known one. docs/ci.md gives the rules as users see them.
#pragma once

#include "analysis/result.h"
#include "read/baseline_file.h"

// Makes the new leaks that `file` lists known, with their entry as the cause. A leak that takes on its
// entry's id is added to the set `settled`.
void baseline_match(const struct baseline_file *file, const struct result *result, GHashTable *settled);

// The entry that would stand for a process that was not checked.
struct baseline_unchecked baseline_describe_unchecked(const struct process *process);

// Adds the entry that would stand for `leak`.
void baseline_add_leak(struct baseline_file *file, const struct result *result, const struct leak *leak);
