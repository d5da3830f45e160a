// What appeared, grew, shrank or went away between two results. Sites are matched by id, so the two may
// come from different runs and builds.
#pragma once

#include "analysis/result.h"

enum memory_kind { MEMORY_LOST, MEMORY_REACHABLE, MEMORY_KIND_COUNT };
enum change_type { CHANGE_APPEARED, CHANGE_GREW, CHANGE_SHRANK, CHANGE_WENT_AWAY, CHANGE_TYPE_COUNT };

struct change {
    enum memory_kind kind;
    enum change_type type;
    const char *id;
    const struct site *site; // of those with its id, the one that changed most
    struct leaks_amount before;
    struct leaks_amount after;
};

struct changes {
    const struct result *after;
    uint64_t unchecked; // processes, in both results
    GArray *list;       // struct change: lost before reachable, more before less, then the largest first
    struct {
        struct leaks_amount before;
        struct leaks_amount after;
        uint64_t counts[CHANGE_TYPE_COUNT];
    } totals[MEMORY_KIND_COUNT];
};

// Lost memory is counted as a report counts it: by new leak, with all that it holds. What was reclaimed
// counts too.
struct changes changes_find(const struct result *before, const struct result *after);
void changes_clear(struct changes *changes);

// "lost", "reachable".
const char *memory_kind_name(enum memory_kind kind);
// "appeared", "grew", "shrank", "went-away".
const char *change_type_name(enum change_type type);

static inline bool change_is_more(const struct change *change) {
    return change->type == CHANGE_APPEARED || change->type == CHANGE_GREW;
}

// Memory that was reclaimed was lost first.
static inline struct leaks_amount site_ever_lost(const struct site *site) {
    struct leaks_amount amount = site->lost;
    amount_add(&amount, site->reclaimed);
    return amount;
}
