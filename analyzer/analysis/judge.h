// What a recording is judged by: suppression rules, --only, the baseline, and the options that bear on the
// exit status. It never changes once it is made, so one judge may serve many results.
#pragma once

#include "read/baseline_file.h"
#include "read/recording.h"
#include "read/suppression_file.h"

// The arrays end in NULL, or are NULL. The strings must outlive the judge.
struct judge_options {
    const char *baseline;
    bool update_baseline;
    double max_growth; // 0 if a known leak may grow without limit
    char *const *suppressions;
    char *const *only;
    bool is_one_process; // of many that report on their own, so it need not be in scope
    bool allow_unchecked;
    int leak_status;    // to exit with for new leaks
    bool wraps_command; // as `run` does, which must not hide the command's own status
};

struct judge {
    struct judge_options options;
    GPtrArray *rules;               // struct rule *
    struct baseline_file *baseline; // or NULL
};

// Reads the files, and refuses any that is malformed.
struct judge *judge_new(const struct judge_options *options, GError **error);
void judge_free(struct judge *judge);

// The baseline's line that lists the process as staying unchecked, or NULL.
const struct baseline_unchecked *judge_excuse_for(const struct judge *judge, const struct process *process);
