// Folds lost blocks into the groups of format/leaks_file.h: one for each site and set of holders.
#pragma once

#include "mark/block_graph.h"

struct lost_group {
    struct leaks_group group; // whose `site` is a stack_id, and whose `type` is not set
    uintptr_t example;        // one of its blocks
};

struct lost_groups {
    VECTOR(struct lost_group) groups;
    VECTOR(struct leaks_group_edge) edges;
};

// `lost` is connected. False if memory is short. Free them in either case.
bool lost_groups_fold(const struct block_graph *lost, struct lost_groups *folded);
void lost_groups_free(struct lost_groups *folded);
