// What a CI system should list, each under a name that is unique and the same in every run.
#pragma once

#include "analysis/result.h"

enum ci_kind {
    CI_LEAK,
    CI_DOUBLE_FREE,
    CI_INVALID_FREE,
    CI_FORBIDDEN_ALLOCATION,
    CI_UNCHECKED,
    CI_KIND_COUNT
};

// The strings are not escaped.
struct ci_case {
    enum ci_kind kind;
    struct verdict verdict;
    const char *key;               // "a41f09c2"
    const char *name;              // "leak a41f09c2 in ring_new"
    const char *message;           // "212 B in 5 blocks leaked from ring_new, in app (pid 812)"
    const struct stack *stack;     // NULL for an unchecked process
    const GArray *hits;            // likewise
    const struct process *process; // the first
};

typedef void ci_visitor(const struct ci_case *ci_case, void *data);

// Leaks, misuses, then unchecked processes. A case lives only during its visit.
void ci_cases_visit(const struct result *result, bool new_only, ci_visitor *visit, void *data);

// "leak", "double-free".
const char *ci_kind_name(enum ci_kind kind);
