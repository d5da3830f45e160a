#include "mark/lost_groups.h"

#include "base/table.h"
#include "mark/components.h"

// A label stands for the leaks that hold a component. Label 0 is none yet. Two labels join into a third,
// up to a depth that keeps their number small; beyond it, MANY_HOLDERS stands for them all.
enum { MANY_HOLDERS = 1, JOIN_DEPTH_MAX = 8 };

struct label {
    uint32_t depth;
    uint32_t cycles;
    uint32_t last_group; // of those that head the leak
};

struct numbered {
    uint64_t key;
    uint32_t number;
};

struct fold {
    const struct block_graph *graph;
    struct components components;
    struct lost_groups *folded;
    VECTOR(struct label) labels;
    uint32_t *component_labels, *node_groups;
    struct table heads, joins, groups, edges, last_seen; // all of struct numbered
    bool failed;
};

// The record's number is 0 if it is new.
static struct numbered *record_of(struct fold *fold, struct table *table, uint64_t key) {
    static struct numbered unread;
    struct numbered *record = table_insert(table, key | 1UL << 63);
    fold->failed |= !record;
    return record ? record : &unread;
}

static uint32_t label_of(struct fold *fold, struct table *table, uint64_t key, uint32_t depth) {
    struct numbered *record = record_of(fold, table, key);
    if (!record->number && !(fold->failed |= !VECTOR_PUSH(&fold->labels, (struct label){.depth = depth})))
        record->number = (uint32_t)fold->labels.count - 1;
    return record->number;
}

static uint32_t join(struct fold *fold, uint32_t a, uint32_t b) {
    if (!a || a == b) return b;
    uint32_t depth = MAX(fold->labels.items[a].depth, fold->labels.items[b].depth) + 1;
    if (depth > JOIN_DEPTH_MAX) return MANY_HOLDERS;
    return label_of(fold, &fold->joins, (uint64_t)MIN(a, b) << 32 | MAX(a, b), depth);
}

static stack_id site_of(const struct fold *fold, uint32_t node) {
    struct block block = block_graph_block(fold->graph, node);
    return word_site(block_word(&block));
}

// Components that nothing holds are one leak if they have the same sites. A block that merely points into
// itself, as a short std::string does, is no cycle.
static uint32_t label_head(struct fold *fold, uint32_t first, uint32_t past) {
    const uint32_t *order = fold->components.order;
    if (past - first == 1) return label_of(fold, &fold->heads, site_of(fold, order[first]), 0);
    uint64_t key = 0;
    for (uint32_t place = first; place < past; place++) {
        stack_id site = site_of(fold, order[place]);
        struct numbered *seen = record_of(fold, &fold->last_seen, site);
        if (seen->number != past) key += table_hash(table_hash(site));
        seen->number = past;
    }
    uint32_t label = label_of(fold, &fold->heads, key | 1UL << 62, 0);
    fold->labels.items[label].cycles++;
    return label;
}

static void add_to_group(struct fold *fold, uint32_t node, uint32_t label, bool is_head) {
    struct block block = block_graph_block(fold->graph, node);
    uint32_t word = block_word(&block);
    uint64_t key = (uint64_t)label << 32 | word_site(word) << 1 | is_head;
    struct numbered *record = record_of(fold, &fold->groups, key);
    if (!record->number) {
        struct lost_group group = {{.site = word_site(word), .head = is_head ? label : LEAKS_NONE},
                                   block.start};
        fold->failed |= !VECTOR_PUSH(&fold->folded->groups, group);
        record->number = (uint32_t)fold->folded->groups.count;
        if (is_head) fold->labels.items[label].last_group = record->number - 1;
    }
    if (fold->failed) return;
    fold->node_groups[node] = record->number - 1;
    struct leaks_amount *lost = &fold->folded->groups.items[record->number - 1].group.lost;
    lost->blocks++;
    lost->bytes += block_size(&block, word);
}

// Holders come before what they hold, so a component's label is final when its turn comes.
static void fold_component(struct fold *fold, uint32_t first, uint32_t past) {
    const struct block_graph *graph = fold->graph;
    bool is_head = !fold->component_labels[first];
    uint32_t label = is_head ? label_head(fold, first, past) : fold->component_labels[first];
    for (uint32_t place = first; place < past && !fold->failed; place++) {
        uint32_t node = fold->components.order[place];
        add_to_group(fold, node, label, is_head);
        for (uint32_t edge = graph->first_edges.items[node]; edge < graph->first_edges.items[node + 1];
             edge++) {
            uint32_t held = fold->components.of_node[graph->edges.items[edge]];
            if (held != first) fold->component_labels[held] = join(fold, fold->component_labels[held], label);
        }
    }
}

static void connect_groups(struct fold *fold) {
    const struct block_graph *graph = fold->graph;
    for (uint32_t node = 0; node < graph->blocks.count; node++) {
        for (uint32_t edge = graph->first_edges.items[node]; edge < graph->first_edges.items[node + 1];
             edge++) {
            struct leaks_group_edge link = {fold->node_groups[node],
                                            fold->node_groups[graph->edges.items[edge]]};
            if (link.holder == link.held || fold->folded->groups.items[link.held].group.head != LEAKS_NONE)
                continue;
            struct numbered *record = record_of(fold, &fold->edges, (uint64_t)link.holder << 32 | link.held);
            if (!record->number) fold->failed |= !VECTOR_PUSH(&fold->folded->edges, link);
            record->number = 1;
        }
    }
}

bool lost_groups_fold(const struct block_graph *lost, struct lost_groups *folded) {
    uint32_t count = (uint32_t)lost->blocks.count;
    if (!count) return true;
    struct fold fold = {.graph = lost, .folded = folded};
    struct table *tables[] = {&fold.heads, &fold.joins, &fold.groups, &fold.edges, &fold.last_seen};
    for (size_t i = 0; i < COUNT_OF(tables); i++) *tables[i] = TABLE_OF(struct numbered);
    fold.failed = !components_find(lost, &fold.components) || !VECTOR_PUSH(&fold.labels, (struct label){0}) ||
                  !VECTOR_PUSH(&fold.labels, (struct label){.depth = JOIN_DEPTH_MAX}) ||
                  !(fold.component_labels = memory_map(2UL * count * sizeof(uint32_t)));
    fold.node_groups = fold.failed ? NULL : fold.component_labels + count;

    for (uint32_t first = 0, past = 0; first < count && !fold.failed; first = past) {
        while (past < count && fold.components.of_node[fold.components.order[past]] == first) past++;
        fold_component(&fold, first, past);
    }
    if (!fold.failed) {
        connect_groups(&fold);
        VECTOR_EACH (entry, &folded->groups) {
            if (entry->group.head == LEAKS_NONE) continue;
            const struct label *label = &fold.labels.items[entry->group.head];
            entry->group.cycles = label->cycles;
            entry->group.head = label->last_group;
        }
    }

    for (size_t i = 0; i < COUNT_OF(tables); i++) table_free(tables[i]);
    memory_unmap(fold.component_labels);
    VECTOR_FREE(&fold.labels);
    components_free(&fold.components);
    return !fold.failed;
}

void lost_groups_free(struct lost_groups *folded) {
    VECTOR_FREE(&folded->groups);
    VECTOR_FREE(&folded->edges);
}
