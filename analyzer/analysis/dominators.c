// The Semi-NCA method of Georgiadis, Tarjan and Werneck. Inside this file a vertex is known by its number in
// a depth-first search: the top vertex is 1, and 0 means none.
#include "analysis/dominators.h"

#include "read/progress.h"

#include <glib.h>
#include <string.h>

enum { TOP = 1, BATCH_SIZE = 256, HOPS_FETCHED = 8, BACKTRACK_FETCHED = 16, PROGRESS_INTERVAL = 1 << 16 };

struct spanning_tree {
    uint32_t count;
    uint32_t *number; // by vertex
    uint32_t *vertex; // by number
    uint32_t *parent; // by number
};

static struct spanning_tree search_depth_first(const struct heap_graph *graph) {
    size_t size = (size_t)heap_graph_top(graph) + 2;
    struct spanning_tree tree = {.count = TOP,
                                 .number = heap_graph_new_array(size),
                                 .vertex = heap_graph_new_array(size),
                                 .parent = heap_graph_new_array(size)};
    g_autofree struct heap_edges *untried = (void *)heap_graph_new_array(size * sizeof *untried / 4);
    g_autofree uint8_t *seen = heap_graph_new_marks(graph);

    tree.number[heap_graph_top(graph)] = TOP;
    tree.vertex[TOP] = heap_graph_top(graph);
    untried[TOP] = heap_graph_edges(graph, heap_graph_top(graph));
    for (uint32_t current = TOP; current != 0;) {
        if (untried[current].begin == untried[current].end) {
            // On the way back up a long path, the ancestors are mostly the numbers just below.
            __builtin_prefetch(untried[current - MIN(current, BACKTRACK_FETCHED)].begin);
            current = tree.parent[current];
            continue;
        }
        uint32_t next = *untried[current].begin++;
        if (!heap_graph_mark(seen, next)) continue;
        tree.number[next] = ++tree.count;
        tree.vertex[tree.count] = next;
        tree.parent[tree.count] = current;
        current = tree.count;
        if (current % PROGRESS_INTERVAL == 0) progress_show("Following pointers", current, size);
        untried[current] = heap_graph_edges(graph, next);
    }
    return tree;
}

// For each vertex, the sources of the edges into it: sources[first[number]] up to sources[first[number + 1]].
struct predecessors {
    uint32_t *first;
    uint32_t *sources;
};

// Each step for an edge misses the cache and needs the step before it. Taking one step for many edges at a
// time lets the misses overlap.
struct edge_batch {
    uint32_t count;
    uint32_t source[BATCH_SIZE];
    uint32_t target[BATCH_SIZE]; // a vertex, then its number, then a place in predecessors.sources
};

// Counts the edges into each vertex while there are no `sources` yet. Then it files them, counting down.
static void file_batch(struct edge_batch *batch, const struct spanning_tree *tree,
                       struct predecessors predecessors) {
    uint32_t count = batch->count;
    uint32_t *target = batch->target;
    batch->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        target[i] = tree->number[target[i]];
        __builtin_prefetch(&predecessors.first[target[i]]);
    }
    if (!predecessors.sources) {
        for (uint32_t i = 0; i < count; i++) predecessors.first[target[i]]++;
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        target[i] = --predecessors.first[target[i]];
        __builtin_prefetch(&predecessors.sources[target[i]]);
    }
    for (uint32_t i = 0; i < count; i++) predecessors.sources[target[i]] = batch->source[i];
}

static void file_edges(const struct heap_graph *graph, const struct spanning_tree *tree,
                       struct predecessors predecessors) {
    struct edge_batch batch = {0};
    for (uint32_t vertex = 0; vertex <= heap_graph_top(graph); vertex++) {
        if (vertex % PROGRESS_INTERVAL == 0)
            progress_show("Reversing pointers", vertex, heap_graph_top(graph));
        if (tree->number[vertex] == 0) continue;
        struct heap_edges edges = heap_graph_edges(graph, vertex);
        for (const uint32_t *edge = edges.begin; edge < edges.end; edge++) {
            __builtin_prefetch(&tree->number[*edge]);
            batch.source[batch.count] = tree->number[vertex];
            batch.target[batch.count++] = *edge;
            if (batch.count == BATCH_SIZE) file_batch(&batch, tree, predecessors);
        }
    }
    file_batch(&batch, tree, predecessors);
}

static struct predecessors find_predecessors(const struct heap_graph *graph,
                                             const struct spanning_tree *tree) {
    uint32_t *first = heap_graph_new_array((size_t)tree->count + 2);
    file_edges(graph, tree, (struct predecessors){first, NULL});
    for (uint32_t number = TOP; number <= tree->count; number++) first[number + 1] += first[number];
    uint32_t *sources = heap_graph_new_array(first[tree->count + 1]);
    file_edges(graph, tree, (struct predecessors){first, sources});
    return (struct predecessors){first, sources};
}

// A finished vertex, linked to an ancestor in the spanning tree.
struct link {
    uint32_t ancestor;
    uint32_t least; // of the semidominators from this vertex up to, but without, that ancestor
};

// The least semidominator of `number` and its ancestors above `current`. It halves the path as it goes.
static uint32_t least_above(struct link *links, uint32_t number, uint32_t current) {
    uint32_t least = UINT32_MAX;
    while (number > current) {
        struct link *link = &links[number];
        if (link->ancestor > current) {
            struct link above = links[link->ancestor];
            *link = (struct link){above.ancestor, MIN(link->least, above.least)};
        }
        least = MIN(least, link->least);
        number = link->ancestor;
    }
    return least;
}

// Follows the links above the sources that come next, all in step, so that least_above() finds them cached.
__attribute__((always_inline)) static inline void fetch_links(const struct link *links,
                                                              const uint32_t *sources, uint32_t current) {
    uint32_t cursors[BATCH_SIZE];
    uint32_t count = BATCH_SIZE;
    memcpy(cursors, sources, sizeof cursors);
    for (uint32_t i = 0; i < count; i++) __builtin_prefetch(&links[cursors[i]]);
    for (int hop = 0; hop < HOPS_FETCHED; hop++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t ancestor = links[cursors[i]].ancestor;
            __builtin_prefetch(&links[ancestor]);
            cursors[kept] = ancestor;
            kept += ancestor > current;
        }
        count = kept;
    }
}

// Each semidominator takes the place of an entry of `predecessors.first` that is no longer needed.
static uint32_t *find_semidominators(const struct spanning_tree *tree, struct predecessors predecessors) {
    g_autofree struct link *links = (void *)heap_graph_new_array(2 * ((size_t)tree->count + 1));
    g_autofree uint32_t *sources = predecessors.sources;
    uint32_t *semidominator = predecessors.first;
    uint32_t at = predecessors.first[tree->count + 1];
    for (uint32_t current = tree->count; current > TOP; current--) {
        if (current % PROGRESS_INTERVAL == 0)
            progress_show("Finding dominators", tree->count - current, tree->count);
        uint32_t least = tree->parent[current];
        while (at > predecessors.first[current]) {
            if (at % BATCH_SIZE == 0) fetch_links(links, sources + at - BATCH_SIZE, current);
            uint32_t source = sources[--at];
            uint32_t candidate = source <= current ? source : least_above(links, source, current);
            least = MIN(least, candidate);
        }
        semidominator[current] = least;
        links[current] = (struct link){tree->parent[current], least};
    }
    return semidominator;
}

// Turns each parent into the immediate dominator: its nearest dominator not below the semidominator.
// Skew-binary jumps keep the climb logarithmic, where a long list would make a plain one quadratic.
static void climb_to_dominators(struct spanning_tree *tree, const uint32_t *semidominator) {
    uint32_t *dominator = tree->parent;
    g_autofree uint32_t *jump = heap_graph_new_array((size_t)tree->count + 1);
    g_autofree uint32_t *depth = heap_graph_new_array((size_t)tree->count + 1);
    jump[TOP] = TOP;
    for (uint32_t current = TOP + 1; current <= tree->count; current++) {
        uint32_t above = dominator[current];
        while (above > semidominator[current])
            above = jump[above] > semidominator[current] ? jump[above] : dominator[above];
        dominator[current] = above;
        depth[current] = depth[above] + 1;
        uint32_t far = jump[above];
        jump[current] = depth[above] - depth[far] == depth[far] - depth[jump[far]] ? jump[far] : above;
    }
}

uint32_t *dominators_find(const struct heap_graph *graph) {
    struct spanning_tree tree = search_depth_first(graph);
    uint32_t *semidominator = find_semidominators(&tree, find_predecessors(graph, &tree));
    climb_to_dominators(&tree, semidominator);
    g_free(semidominator);

    uint32_t *result = tree.number;
    tree.vertex[0] = LEAKS_NONE;
    for (uint32_t vertex = 0; vertex <= heap_graph_top(graph); vertex++)
        result[vertex] = tree.vertex[tree.parent[tree.number[vertex]]];
    g_free(tree.vertex);
    g_free(tree.parent);
    return result;
}
