// The judgement of a recording: its leaks with their verdicts, the totals, and the exit status.
//
//   recording -> sites -> screening -> folding -> baseline comparison -> result -> render/view.h
//
// No stage changes an earlier one, though the symbolizer, the sites and the screening work on demand and
// remember their answers.
#pragma once

#include "analysis/baseline.h"
#include "analysis/screening.h"
#include "analysis/status.h"

struct rule_use {
    const struct rule *rule;
    uint64_t leaks; // and misuses
    struct leaks_amount amount;
};

// What a command went on to do with a result, and which bears on its status. At most one is set.
struct sequel {
    const struct baseline_update *update; // that was written
    const struct timeline *timeline;      // of `watch`, whose last scan this is
    const struct changes *changes;        // of `diff`, whose newer file this is
};

struct result {
    const struct recording *recording;
    struct symbolizer *symbolizer;
    const struct judge *judge;
    struct sequel sequel;
    struct ruling ruling;
    GPtrArray *leaks;       // struct leak *: by status, then largest first
    GPtrArray *misuses;     // struct misuse *: by status, then most frequent first
    GPtrArray *unchecked;   // const struct process *: those that count against the verdict
    GPtrArray *reclaimed;   // const struct site *: those with any, most bytes first
    GPtrArray *temporaries; // const struct site *: those with any, most blocks first
    struct {
        uint64_t leaks;
        struct leaks_amount amount;
    } totals[LEAK_STATUS_COUNT];
    uint64_t new_misuses;
    uint64_t known_unchecked; // processes that the baseline excuses
    uint64_t checked;         // processes
    struct leaks_amount reachable;
    struct baseline_comparison baseline;
    GArray *rules_used;             // struct rule_use, most bytes first
    const GPtrArray *refused_rules; // const char *: why some built-in rules were not used
    enum coverage coverage;
    char *only_hint;     // a PATH for --only that would leave out new leaks of system tools; or NULL
    bool saw_everything; // so a leak that was not seen can be taken as fixed
    struct site_table *site_table; // private
    struct screening *screening;   // likewise
};

// Symbolizes only the sites that have lost, reclaimed or temporary blocks, or a misuse. The arguments must
// outlive the result. One symbolizer may serve many results.
struct result *result_new(const struct recording *recording, struct symbolizer *symbolizer,
                          const struct judge *judge);
void result_free(struct result *result);

// A copy with the sequel and the ruling that follows from it. It shares the rest with `result`.
struct result result_with_sequel(const struct result *result, struct sequel sequel);

// Symbolize on demand. The array (const struct site *, by index) belongs to the result.
const struct site *result_site(const struct result *result, const struct process *process, uint32_t index);
const GPtrArray *result_all_sites(const struct result *result);
// Those with reachable blocks, most bytes first. The caller frees the array.
GPtrArray *result_reachable_sites(const struct result *result);

struct leaks_amount result_reclaimed(const struct result *result);
