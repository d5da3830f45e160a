// Gives each leak its status. Suppression rules come first, then --only, then the baseline.
#pragma once

#include "analysis/result.h"
#include "read/baseline_file.h"
#include "read/suppression_file.h"

// The arrays end in NULL, or are NULL.
struct judge_options {
    const char *baseline;
    bool update_baseline;
    double max_growth; // 0 if a known leak may grow without limit
    char *const *suppressions;
    char *const *only;
    bool is_one_process; // of many that report on their own, so it need not be in scope
};

// Reads the files, and refuses any that is malformed.
struct judge *judge_new(const struct judge_options *options, GError **error);
void judge_free(struct judge *judge);

// ---- While a result is made ----

// New, suppressed or out of scope. A cycle may have several sites.
struct verdict judge_leak(struct judge *judge, const struct process *process, const struct site *const *sites,
                          size_t count);
struct verdict judge_misuse(struct judge *judge, const struct process *process, const struct site *site,
                            enum leaks_misuse_kind kind);

// Whether judge_held() can say anything but "new" in this process.
bool judge_has_rules(const struct judge *judge, const struct process *process);
// New or suppressed, for lost blocks that others hold. Suppressed ones count under no holder.
struct verdict judge_held(struct judge *judge, const struct process *process, const struct site *site);

// Whether it matters that this process was not checked.
bool judge_covers_process(struct judge *judge, const struct process *process);
// Whether the baseline lists it as staying unchecked.
bool judge_excuses_process(const struct judge *judge, const struct process *process);

// Once the amounts are final, and before the leaks are sorted and added up: turns the new leaks that the
// baseline lists into known ones, separates the ids, and works out the findings.
void judge_finish(struct judge *judge, const struct result *result);

// ---- Afterwards ----

struct rule_use {
    const struct rule *rule;
    uint64_t leaks; // and misuses
    struct leaks_amount amount;
};

// A baseline entry whose leak is now larger than entry->amount.
struct growth {
    const struct baseline_entry *entry;
    const struct leak *leak; // the first that it stands for
    struct leaks_amount now;
};

struct baseline_update {
    bool done;
    bool partial;                     // the run failed or was incomplete, so unmatched entries were kept
    unsigned entries, added, removed; // leaks
    unsigned unchecked;               // programs that it lists
    bool leaves_unchecked;            // some process was not checked, and is not listed
};

struct findings {
    const char *baseline; // its path, or NULL
    GArray *rules_used;   // struct rule_use, most bytes first
    GArray *grown;        // struct growth, most growth first
    GPtrArray *stale;     // const struct baseline_entry *: those that matched nothing
    char *only_hint;      // a PATH for --only that would leave out new leaks of system tools; or NULL
    bool judged_nothing;  // --only leaves out all that ran
    GPtrArray *problems;  // const char *: warnings, a line each
    struct baseline_update update;
};

// Of the last result.
const struct findings *judge_findings(const struct judge *judge);

// The rule that suppressed a leak or misuse, or NULL.
static inline const struct rule *verdict_rule(struct verdict verdict) {
    return verdict.status == LEAK_SUPPRESSED ? verdict.cause : NULL;
}

// Writes the baseline, whole or not at all. A crash may be chance, so it is listed only if `any_reason`.
bool judge_update_baseline(struct judge *judge, const struct result *result, bool any_reason, GError **error);
