// The answer to `why`: the largest holders, or the paths to one site, in each process that has a graph.
#pragma once

#include "analysis/holdings.h"

struct explanation {
    const struct result *result;
    const char *id;          // NULL for the largest holders
    const struct site *site; // of those with that id, the one with the most reachable bytes
    struct leaks_amount lost;
    GPtrArray *holdings; // struct holdings *: of the processes with anything to show, most bytes first
};

bool explanation_is_possible(const struct recording *recording);

// `id` may be NULL, and in either case of letters. Fails if no site has it. Clear it in either event.
bool explanation_find(struct explanation *explanation, const struct result *result, const char *id,
                      GError **error);
void explanation_clear(struct explanation *explanation);
