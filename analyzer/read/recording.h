// The processes of one or more .leaks files, validated: every index in them is in range.
// Arrays point into the files' bytes, which the recording keeps.
#pragma once

#include "format/leaks_file.h"
#include "read/failure.h"

#include <stdio.h>

struct recorded_module {
    const char *path;
    const struct leaks_module *identity;
};

struct process {
    uint32_t index; // in recording.processes
    struct leaks_process header;
    const char *executable;
    const char **arguments; // argv[0] first; ends in NULL
    struct recorded_module *modules;
    const leaks_address *frames;
    const struct leaks_site *sites;
    const struct leaks_group *groups;
    const struct leaks_group_edge *group_edges;
    const struct leaks_misuse *misuses;
    const struct leaks_stats *stats; // or NULL
    const leaks_address *types;
    const struct leaks_thread *threads;
    const struct leaks_node *nodes; // NULL without the graph option; their edge counts add up
    const uint32_t *node_edges;
    const struct leaks_root *roots;
    char *rules; // or NULL
    size_t module_count, frame_count, site_count, group_count, group_edge_count, misuse_count, type_count,
        thread_count, node_count, node_edge_count, root_count;
    struct leaks_amount reachable; // of all its sites
    GBytes *command;               // the executable and the arguments
    GBytes *records;               // those after LEAKS_PROCESS, as they were read; or NULL
};

struct recording {
    GPtrArray *processes; // struct process *
    // Of several runs, the first that failed, or else the first. NULL unless `run` made the recording.
    char **command;
    struct leaks_run run;
};

struct recording *recording_new(void);
void recording_free(struct recording *recording);

// Each adds all of a file's processes, or none. "-" is standard input. `name` is for messages.
bool recording_add_file(struct recording *recording, const char *path, GError **error);
bool recording_add_bytes(struct recording *recording, GBytes *bytes, const char *name, GError **error);

// Adds a process that gave no result. `command` is a path and the arguments, each ending in NUL.
struct process *recording_add_unchecked(struct recording *recording, struct leaks_process header,
                                        GBytes *command);

// Moves all processes of `from` to the end of `recording`, and frees `from`.
void recording_merge(struct recording *recording, struct recording *from);

// Writes one .leaks file.
void recording_write(const struct recording *recording, FILE *out);

static inline const struct process *recording_process(const struct recording *recording, size_t index) {
    return g_ptr_array_index(recording->processes, index);
}

static inline bool process_was_checked(const struct process *process) {
    return process->header.outcome < LEAKS_KILLED;
}

static inline void amount_add(struct leaks_amount *sum, struct leaks_amount more) {
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
}
