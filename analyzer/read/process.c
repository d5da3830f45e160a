#include "read/process.h"

const char **process_split_strings(const char *strings, size_t size) {
    GPtrArray *split = g_ptr_array_new();
    for (size_t at = 0; at < size; at += strlen(strings + at) + 1)
        g_ptr_array_add(split, (char *)strings + at);
    g_ptr_array_add(split, NULL);
    return (const char **)g_ptr_array_free(split, false);
}

struct process *process_new(struct leaks_process header, GBytes *command) {
    size_t size = 0;
    const char *strings = g_bytes_get_data(command, &size);
    if (size == 0 || strings[size - 1] != '\0') return NULL;
    size_t path_size = strlen(strings) + 1;
    struct process *process = g_new0(struct process, 1);
    process->header = header;
    process->command = g_bytes_new(strings, size);
    process->executable = g_bytes_get_data(process->command, NULL);
    process->arguments = process_split_strings(process->executable + path_size, size - path_size);
    return process;
}

void process_free(struct process *process) {
    g_free((void *)process->arguments);
    g_free(process->modules);
    g_free(process->rules);
    g_bytes_unref(process->command);
    g_bytes_unref(process->records);
    g_free(process);
}

static const char *take_module(struct process *process, const void *payload, size_t size) {
    const struct leaks_module *identity = payload;
    const char *bytes = payload;
    if (size <= sizeof *identity || bytes[size - 1] != '\0' || identity->build_id_size > LEAKS_BUILD_ID_MAX)
        return "a module is malformed";
    size_t count = process->module_count;
    if (count == LEAKS_NO_MODULE) return "a process has too many modules";
    bool is_full = (count & (count - 1)) == 0; // the capacity is the next power of two
    if (is_full) process->modules = g_renew(struct recorded_module, process->modules, MAX(2 * count, 1));
    process->modules[process->module_count++] = (struct recorded_module){bytes + sizeof *identity, identity};
    return NULL;
}

static const char *count_items(const void *earlier, size_t size, size_t item_size, size_t *count) {
    if (earlier) return "a table appears twice";
    if (size % item_size != 0 || size / item_size >= LEAKS_NONE) return "a table has a wrong size";
    *count = size / item_size;
    return NULL;
}

const char *process_take_record(struct process *process, uint32_t tag, const void *payload, size_t size) {
    const char *fault = NULL;
    switch (tag) {
#define TABLE(tag, items, count)                                                                             \
    case tag:                                                                                                \
        fault = count_items(process->items, size, sizeof *process->items, &process->count);                  \
        process->items = payload;                                                                            \
        return fault;
        TABLE(LEAKS_FRAMES, frames, frame_count)
        TABLE(LEAKS_SITES, sites, site_count)
        TABLE(LEAKS_GROUPS, groups, group_count)
        TABLE(LEAKS_GROUP_EDGES, group_edges, group_edge_count)
        TABLE(LEAKS_MISUSES, misuses, misuse_count)
        TABLE(LEAKS_TYPES, types, type_count)
        TABLE(LEAKS_THREADS, threads, thread_count)
        TABLE(LEAKS_NODES, nodes, node_count)
        TABLE(LEAKS_NODE_EDGES, node_edges, node_edge_count)
        TABLE(LEAKS_ROOTS, roots, root_count)
#undef TABLE
    case LEAKS_MODULE: return take_module(process, payload, size);
    case LEAKS_STATS:
        if (process->stats || size < sizeof *process->stats) return "the statistics are malformed";
        process->stats = payload;
        return NULL;
    case LEAKS_RULES:
        if (process->rules) return "the built-in suppressions appear twice";
        process->rules = g_strndup(payload, size);
        return NULL;
    default: return NULL;
    }
}

static bool address_is_valid(const struct process *process, leaks_address address) {
    uint64_t module = address >> LEAKS_MODULE_SHIFT;
    return module < process->module_count || module == LEAKS_NO_MODULE;
}

static bool is_optional_index(uint32_t index, size_t count) {
    return index < count || index == LEAKS_NONE;
}

static const char *check_stacks(const struct process *process) {
    for (size_t i = 0; i < process->frame_count; i++)
        if (!address_is_valid(process, process->frames[i])) return "a frame is in no known module";
    for (size_t i = 0; i < process->type_count; i++)
        if (!address_is_valid(process, process->types[i])) return "a type is in no known module";
    for (size_t i = 0; i < process->site_count; i++) {
        const struct leaks_site *site = &process->sites[i];
        if (site->frame_count > LEAKS_DEPTH_MAX ||
            (size_t)site->first_frame + site->frame_count > process->frame_count)
            return "a site's frames are out of range";
        if (site->allocator >= LEAKS_ALLOCATOR_COUNT) return "a site has an unknown allocator";
    }
    return NULL;
}

static const char *check_findings(const struct process *process) {
    for (size_t i = 0; i < process->group_count; i++) {
        const struct leaks_group *group = &process->groups[i];
        if (group->site >= process->site_count || !is_optional_index(group->head, process->group_count) ||
            !is_optional_index(group->type, process->type_count))
            return "a group of lost blocks is out of range";
    }
    for (size_t i = 0; i < process->group_edge_count; i++)
        if (MAX(process->group_edges[i].holder, process->group_edges[i].held) >= process->group_count)
            return "an edge between lost blocks is out of range";
    for (size_t i = 0; i < process->misuse_count; i++) {
        const struct leaks_misuse *misuse = &process->misuses[i];
        if (misuse->site >= process->site_count || misuse->kind < LEAKS_DOUBLE_FREE ||
            misuse->kind > LEAKS_FORBIDDEN_ALLOCATION)
            return "a misuse is out of range";
    }
    return NULL;
}

static const char *check_graph(const struct process *process) {
    uint64_t edges = 0;
    for (size_t i = 0; i < process->node_count; i++) {
        const struct leaks_node *node = &process->nodes[i];
        if (node->site >= process->site_count || !is_optional_index(node->type, process->type_count))
            return "a block of the graph is out of range";
        edges += node->edge_count;
    }
    if (edges != process->node_edge_count) return "the graph's edges do not add up";
    for (size_t i = 0; i < process->node_edge_count; i++)
        if (process->node_edges[i] >= process->node_count) return "an edge of the graph is out of range";
    for (size_t i = 0; i < process->root_count; i++) {
        const struct leaks_root *root = &process->roots[i];
        if (root->node >= process->node_count || root->kind < LEAKS_ROOT_GLOBAL ||
            root->kind > LEAKS_ROOT_DECLARED ||
            (root->kind == LEAKS_ROOT_GLOBAL && !address_is_valid(process, root->place)))
            return "a root is out of range";
    }
    for (size_t i = 0; i < process->thread_count; i++)
        if (!memchr(process->threads[i].name, '\0', sizeof process->threads[i].name))
            return "a thread's name has no end";
    return NULL;
}

const char *process_finish(struct process *process) {
    // A later release may add reasons for not checking; an unknown way of being checked cannot be trusted.
    uint32_t outcome = process->header.outcome;
    if (outcome < LEAKS_EXITED || (outcome > LEAKS_REPLACED && outcome < LEAKS_KILLED))
        return "a process has an unknown outcome";
    if (process->header.reclaim > LEAKS_RECLAIM_SPILL) return "a process has an unknown way of reclaiming";
    for (size_t i = 0; i < process->site_count; i++)
        amount_add(&process->reachable, process->sites[i].reachable);
    const char *fault = check_stacks(process);
    if (!fault) fault = check_findings(process);
    return fault ? fault : check_graph(process);
}
