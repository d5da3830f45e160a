// The scans of `watch`, kept as one series of sizes for each process and stack, and what rises in them.
// Memory stays bounded however long it runs: old samples are thinned out.
#pragma once

#include "analysis/changes.h"
#include "analysis/trend.h"

enum { TIMELINE_SAMPLES = 256 };

// The lost or the reachable memory of one stack in one process.
struct series {
    const struct track *track;
    enum memory_kind kind;
    char id[LEAK_ID_SIZE];
    struct stack stack;
    struct leaks_amount first;
    struct leaks_amount last;
    uint64_t *bytes; // by sample; NULL while all are equal
};

// One process.
struct track {
    uint32_t pid;
    char *name;
    uint32_t gaps; // enum leaks_gap: those that all its scans had
    uint64_t scans;
    uint64_t last_scan; // of the timeline's, the last that it was in
    uint64_t stride;    // the samples but the newest are this many scans apart
    size_t sample_count;
    double seconds[TIMELINE_SAMPLES]; // since the first scan of the timeline
    uint64_t totals[MEMORY_KIND_COUNT][TIMELINE_SAMPLES];
    GHashTable *series[MEMORY_KIND_COUNT]; // const struct stack * -> struct series *
};

// A stack whose memory rises, in one process or in several.
struct rise {
    GPtrArray *series; // const struct series *: at least one
    struct leaks_amount now;
    double bytes_per_second;
    double blocks_per_second;
    char *path; // how a root reaches its blocks, if someone found out; the timeline frees it
};

struct timeline {
    uint64_t scans;
    double seconds;     // from the first scan to the last
    GPtrArray *tracks;  // struct track *
    uint64_t unchecked; // processes, in the last scan
    char *ending;       // why the scans stopped early, or NULL; the timeline frees it
    // Set by timeline_conclude().
    GPtrArray *rises;                   // struct rise *: lost before reachable, then the fastest first
    uint64_t rising[MEMORY_KIND_COUNT]; // how many of those are of each kind
    GPtrArray *settled;                 // struct rise *: reachable memory that rose and then held, likewise
    struct leaks_amount steady_loss;    // lost, but not rising
};

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

// Keeps nothing of the result but frames, so all results must have one symbolizer that outlives the timeline.
// Only new leaks count as lost, and with them what was reclaimed.
void timeline_add(struct timeline *timeline, const struct result *result, double seconds);

// Call it once, after the last scan.
void timeline_conclude(struct timeline *timeline);

static inline const struct series *rise_series(const struct rise *rise, guint index) {
    return g_ptr_array_index(rise->series, index);
}
