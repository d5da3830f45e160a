#include "analysis/holder_tree.h"

#include "analysis/dominators.h"
#include "analysis/result.h"
#include "read/progress.h"

// Past either limit, a block still counts in the total of its holder, but gets no step of its own.
enum { DEPTH_LIMIT = 48, STEP_LIMIT = 250000 };
enum { LISTED_DEPTH = 8, LISTED_FRACTION = 20 };
enum { PREFETCH_DISTANCE = 16, PROGRESS_INTERVAL = 1 << 16 };

// In the holder's index that is kept for each vertex.
#define SHARED UINT32_C(0x80000000)

struct step {
    struct holder holder;
    uint32_t index;
    uint32_t last_parent; // the place in the search that led to its newest inner block
    uint64_t site_lead;   // in bytes, of holder.site over the others
};

// Where the blocks of one origin and class go when `from` holds them.
struct transition {
    const struct step *from;
    uint32_t origin;
    uint32_t class;
    struct step *to;
};

struct folding {
    const struct heap_graph *graph;
    struct block_likeness likeness;
    struct heap_search search;
    GPtrArray *steps;
    GHashTable *transitions;
    uint32_t *step_of; // by vertex: an index into `steps`, perhaps with SHARED
};

static guint hash_transition(gconstpointer key) {
    const struct transition *transition = key;
    return (transition->from->index * 0x9e3779b1U + transition->origin) * 0x85ebca6bU + transition->class;
}

static gboolean equal_transitions(gconstpointer a, gconstpointer b) {
    const struct transition *x = a;
    const struct transition *y = b;
    return x->from == y->from && x->origin == y->origin && x->class == y->class;
}

static struct step *step_of(const struct folding *folding, uint32_t vertex) {
    return g_ptr_array_index(folding->steps, folding->step_of[vertex] & ~SHARED);
}

static struct step *add_step(struct folding *folding, struct holder holder) {
    struct step *step = g_new(struct step, 1);
    holder.also_from = LEAKS_NONE;
    *step = (struct step){.holder = holder, .index = folding->steps->len, .last_parent = LEAKS_NONE};
    g_ptr_array_add(folding->steps, step);
    return step;
}

static struct folding begin_folding(const struct heap_graph *graph, uint32_t preferred_roots,
                                    struct block_likeness likeness) {
    struct folding folding = {
        .graph = graph,
        .likeness = likeness,
        .search = heap_graph_search(graph, preferred_roots),
        .steps = g_ptr_array_new_with_free_func(g_free),
        .transitions = g_hash_table_new_full(hash_transition, equal_transitions, g_free, NULL),
        .step_of = heap_graph_new_array(heap_graph_top(graph)),
    };
    for (uint32_t root = 0; root < graph->root_count; root++) {
        add_step(&folding, (struct holder){.root = root, .origin = LEAKS_NONE, .class = LEAKS_NONE});
        folding.step_of[graph->block_count + root] = root;
    }
    return folding;
}

// A block that is like one of the steps above it joins that step, which is what folds a list.
// NULL past the limits.
static struct step *find_step(struct folding *folding, struct step *from, const struct leaks_node *block) {
    struct transition transition = {
        .from = from,
        .origin = folding->likeness.origin_of_site[block->site],
        .class = block->type == LEAKS_NONE ? LEAKS_NONE : folding->likeness.class_of_type[block->type],
    };
    const struct transition *known = g_hash_table_lookup(folding->transitions, &transition);
    if (known) return known->to;

    struct holder *above = &from->holder;
    while (above->parent && (above->origin != transition.origin || above->class != transition.class))
        above = above->parent;
    if (above->parent) transition.to = (struct step *)above;
    bool is_full = g_hash_table_size(folding->transitions) >= STEP_LIMIT && from->holder.parent;
    if (is_full) return transition.to;
    if (!transition.to && from->holder.depth < DEPTH_LIMIT)
        transition.to = add_step(folding, (struct holder){.parent = &from->holder,
                                                          .root = from->holder.root,
                                                          .depth = from->holder.depth + 1,
                                                          .origin = transition.origin,
                                                          .class = transition.class});
    g_hash_table_add(folding->transitions,
                     memcpy(g_malloc(sizeof transition), &transition, sizeof transition));
    return transition.to;
}

// Boyer and Moore's majority vote, weighted by size.
static void vote_for_site(struct step *step, const struct leaks_node *block) {
    uint64_t weight = MAX(block->size, 1);
    if (step->holder.site == block->site) {
        step->site_lead += weight;
    } else if (step->site_lead >= weight) {
        step->site_lead -= weight;
    } else {
        step->holder.site = block->site;
        step->site_lead = weight - step->site_lead;
    }
}

// The search takes all that one block leads to in a row, so a fork shows as the same parent twice.
static void note_link(const struct folding *folding, struct step *step, uint32_t place) {
    uint32_t parent = folding->search.parent[place];
    if (step_of(folding, folding->search.order[parent]) != step) {
        step->holder.entries++;
        return;
    }
    step->holder.branches += step->last_parent == parent;
    step->last_parent = parent;
}

// `dominator` may be NULL. gcc drops a call to a function that only prefetches, unless it is inlined.
__attribute__((always_inline)) static inline void fetch_ahead(const struct folding *folding, uint32_t place,
                                                              const uint32_t *dominator) {
    const struct heap_search *search = &folding->search;
    if (search->count - place <= PREFETCH_DISTANCE) return;
    uint32_t vertex = search->order[place + PREFETCH_DISTANCE];
    if (vertex >= folding->graph->block_count) return;
    __builtin_prefetch(&folding->graph->blocks[vertex]);
    __builtin_prefetch(&folding->step_of[vertex]);
    __builtin_prefetch(&folding->step_of[search->order[search->parent[place + PREFETCH_DISTANCE]]]);
    if (dominator) __builtin_prefetch(&dominator[vertex]);
}

// Files the block at a place of the search under the vertex `holder`, which came before it.
static struct holder *fold_block(struct folding *folding, uint32_t place, uint32_t holder) {
    uint32_t vertex = folding->search.order[place];
    const struct leaks_node *block = &folding->graph->blocks[vertex];
    struct leaks_amount amount = {1, block->size};
    struct step *step = find_step(folding, step_of(folding, holder), block);
    if (step) {
        amount_add(&step->holder.own, amount);
        vote_for_site(step, block);
        note_link(folding, step, place);
    } else {
        step = step_of(folding, holder);
    }
    amount_add(&step->holder.total, amount);
    folding->step_of[vertex] = step->index;
    return &step->holder;
}

static gint compare_smallest_first(gconstpointer a, gconstpointer b) {
    const struct step *x = *(const struct step *const *)a;
    const struct step *y = *(const struct step *const *)b;
    if (x->holder.total.bytes != y->holder.total.bytes)
        return x->holder.total.bytes < y->holder.total.bytes ? -1 : 1;
    return x->index > y->index ? -1 : 1;
}

static struct holder_tree end_folding(struct folding *folding) {
    heap_search_clear(&folding->search);
    g_hash_table_unref(folding->transitions);
    g_free(folding->step_of);

    struct holder_tree tree = {.holders = folding->steps};
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = tree.holders->len; i-- > 0;) {
        struct holder *holder = g_ptr_array_index(tree.holders, i);
        if (holder->total.blocks) g_ptr_array_add(sorted, holder);
        if (!holder->parent) continue;
        amount_add(&holder->parent->total, holder->total);
        holder->parent->shared_bytes += holder->shared_bytes;
    }
    g_ptr_array_sort(sorted, compare_smallest_first);
    for (guint i = 0; i < sorted->len; i++) {
        struct holder *holder = g_ptr_array_index(sorted, i);
        struct holder **first = holder->parent ? &holder->parent->child : &tree.largest;
        holder->sibling = *first;
        *first = holder;
    }
    progress_clear();
    return tree;
}

// Any edge from under one root to a block under another shows that the two share it. The roots' own edges
// are tried first, and usually settle it.
static void find_sharers(const struct folding *folding, const uint32_t *dominator) {
    bool *lacks_sharer = g_new0(bool, folding->graph->root_count + 1);
    uint32_t lacking = 0;
    for (guint i = 0; i < folding->steps->len; i++) {
        const struct holder *holder = g_ptr_array_index(folding->steps, i);
        if (!holder->shared_bytes || lacks_sharer[holder->root]) continue;
        lacks_sharer[holder->root] = true;
        lacking++;
    }
    for (uint32_t vertex = heap_graph_top(folding->graph); lacking > 0 && vertex-- > 0;) {
        if (dominator[vertex] == LEAKS_NONE) continue;
        uint32_t root = step_of(folding, vertex)->holder.root;
        struct heap_edges edges = heap_graph_edges(folding->graph, vertex);
        for (const uint32_t *edge = edges.begin; edge < edges.end; edge++) {
            uint32_t owner = step_of(folding, *edge)->holder.root;
            if (owner == root || !lacks_sharer[owner]) continue;
            ((struct holder *)g_ptr_array_index(folding->steps, owner))->also_from = root;
            lacks_sharer[owner] = false;
            lacking--;
        }
    }
    g_free(lacks_sharer);
}

struct holder_tree holder_tree_of_dominators(const struct heap_graph *graph, uint32_t preferred_roots,
                                             struct block_likeness likeness) {
    g_autofree uint32_t *dominator = dominators_find(graph);
    struct folding folding = begin_folding(graph, preferred_roots, likeness);
    const uint32_t *order = folding.search.order;
    for (uint32_t place = 0; place < folding.search.count; place++) {
        if (place % PROGRESS_INTERVAL == 0) progress_show("Finding holders", place, folding.search.count);
        fetch_ahead(&folding, place, dominator);
        uint32_t vertex = order[place];
        if (vertex >= graph->block_count) continue;

        bool is_disputed = dominator[vertex] == heap_graph_top(graph);
        uint32_t above = is_disputed ? order[folding.search.parent[place]] : dominator[vertex];
        struct holder *holder = fold_block(&folding, place, above);
        if (is_disputed || folding.step_of[above] & SHARED) {
            folding.step_of[vertex] |= SHARED;
            holder->shared_bytes += graph->blocks[vertex].size;
        }
    }
    find_sharers(&folding, dominator);
    return end_folding(&folding);
}

struct holder_tree holder_tree_of_paths(const struct heap_graph *graph, uint32_t preferred_roots,
                                        struct block_likeness likeness, const bool *site_is_wanted) {
    struct folding folding = begin_folding(graph, preferred_roots, likeness);
    const struct heap_search *search = &folding.search;
    bool *on_path = g_new0(bool, search->count + 1);
    for (uint32_t place = search->count; place-- > 0;) {
        uint32_t vertex = search->order[place];
        if (vertex < graph->block_count && (on_path[place] || site_is_wanted[graph->blocks[vertex].site]))
            on_path[place] = on_path[search->parent[place]] = true;
    }
    for (uint32_t place = 0; place < search->count; place++) {
        if (place % PROGRESS_INTERVAL == 0) progress_show("Finding paths", place, search->count);
        fetch_ahead(&folding, place, NULL);
        if (!on_path[place] || search->order[place] >= graph->block_count) continue;
        struct holder *holder = fold_block(&folding, place, search->order[search->parent[place]]);
        const struct leaks_node *block = &graph->blocks[search->order[place]];
        if (site_is_wanted[block->site]) amount_add(&holder->wanted, (struct leaks_amount){1, block->size});
    }
    g_free(on_path);
    return end_folding(&folding);
}

void holder_tree_clear(struct holder_tree *tree) {
    g_clear_pointer(&tree->holders, g_ptr_array_unref);
    tree->largest = NULL;
}

GPtrArray *holder_steps_to(const struct holder *last) {
    GPtrArray *steps = g_ptr_array_new();
    for (; last->parent; last = last->parent) g_ptr_array_insert(steps, 0, (gpointer)last);
    return steps;
}

const struct holder *holder_next_listed(const struct holder *step) {
    const struct holder *root = step;
    while (root->parent) root = root->parent;
    uint64_t least = root->total.bytes / LISTED_FRACTION;
    if (step->depth < LISTED_DEPTH && step->child && step->child->total.bytes > least) return step->child;
    for (; step != root; step = step->parent)
        if (step->sibling && step->sibling->total.bytes > least) return step->sibling;
    return NULL;
}

enum shape holder_shape(const struct holder *step) {
    uint64_t links = step->own.blocks - step->entries;
    if (links < step->entries) return SHAPE_SEPARATE;
    // A search enters a doubly linked list from both ends, or forks once in a ring.
    if (step->entries + step->branches <= 2) return SHAPE_LIST;
    return step->branches == 0 ? SHAPE_LISTS : SHAPE_LINKED;
}
