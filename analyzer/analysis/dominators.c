// The Semi-NCA method of Georgiadis, Tarjan and Werneck. Inside this file a vertex is known by its number in
// a depth-first search: the top vertex is 1, and 0 means none.
#include "analysis/dominators.h"

#include <glib.h>

enum { TOP = 1, PREFETCH_DISTANCE = 16 };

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
    g_autofree uint8_t *seen = g_new0(uint8_t, size / 8 + 1); // unlike `number`, it stays in the cache

    tree.number[heap_graph_top(graph)] = TOP;
    tree.vertex[TOP] = heap_graph_top(graph);
    untried[TOP] = heap_graph_edges(graph, heap_graph_top(graph));
    for (uint32_t current = TOP; current != 0;) {
        if (untried[current].begin == untried[current].end) {
            current = tree.parent[current];
            continue;
        }
        uint32_t next = *untried[current].begin++;
        if (seen[next / 8] & 1U << next % 8) continue;
        seen[next / 8] |= (uint8_t)(1U << next % 8);
        tree.number[next] = ++tree.count;
        tree.vertex[tree.count] = next;
        tree.parent[tree.count] = current;
        current = tree.count;
        untried[current] = heap_graph_edges(graph, next);
    }
    return tree;
}

// For each vertex, the sources of the edges into it: sources[first[number]] up to sources[first[number + 1]].
struct predecessors {
    uint32_t *first;
    uint32_t *sources;
};

// Counts the edges into each vertex if `sources` is NULL, and otherwise files them, counting down.
static void visit_edges(const struct heap_graph *graph, const struct spanning_tree *tree, uint32_t *first,
                        uint32_t *sources) {
    for (uint32_t vertex = 0; vertex <= heap_graph_top(graph); vertex++) {
        uint32_t source = tree->number[vertex];
        if (source == 0) continue;
        struct heap_edges edges = heap_graph_edges(graph, vertex);
        for (const uint32_t *edge = edges.begin; edge < edges.end; edge++) {
            uint32_t *place = &first[tree->number[*edge]];
            if (sources)
                sources[--*place] = source;
            else
                ++*place;
        }
    }
}

static struct predecessors find_predecessors(const struct heap_graph *graph,
                                             const struct spanning_tree *tree) {
    uint32_t *first = heap_graph_new_array((size_t)tree->count + 2);
    visit_edges(graph, tree, first, NULL);
    for (uint32_t number = TOP; number <= tree->count; number++) first[number + 1] += first[number];
    uint32_t *sources = heap_graph_new_array(first[tree->count + 1]);
    visit_edges(graph, tree, first, sources);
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

// Each semidominator takes the place of an entry of `predecessors.first` that is no longer needed.
static uint32_t *find_semidominators(const struct spanning_tree *tree, struct predecessors predecessors) {
    g_autofree struct link *links = (void *)heap_graph_new_array(2 * ((size_t)tree->count + 1));
    g_autofree uint32_t *sources = predecessors.sources;
    uint32_t *semidominator = predecessors.first;
    uint32_t at = predecessors.first[tree->count + 1];
    for (uint32_t current = tree->count; current > TOP; current--) {
        uint32_t least = tree->parent[current];
        while (at > predecessors.first[current]) {
            if (at > PREFETCH_DISTANCE) __builtin_prefetch(&links[sources[at - PREFETCH_DISTANCE]]);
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
