#include "analysis/status.h"

#include "analysis/baseline_update.h"
#include "analysis/timeline.h"

static enum grade grade_if(bool failed, bool is_incomplete) {
    if (failed) return GRADE_FAILED;
    return is_incomplete ? GRADE_INCOMPLETE : GRADE_CLEAN;
}

static enum grade grade_of(const struct result *result) {
    const struct timeline *timeline = result->sequel.timeline;
    if (timeline)
        return grade_if(timeline->rises->len, timeline->scans < TREND_SAMPLES_NEEDED || timeline->unchecked);

    // Reachable memory comes and goes in any program, so only lost memory fails a comparison.
    const struct changes *changes = result->sequel.changes;
    if (changes) {
        const uint64_t *lost = changes->totals[MEMORY_LOST].counts;
        return grade_if(lost[CHANGE_APPEARED] || lost[CHANGE_GREW], changes->unchecked);
    }

    // An update accepts the new leaks and some unchecked processes, but a baseline lists no misuses.
    const struct baseline_update *update = result->sequel.update;
    bool has_leaks = !update && result->totals[LEAK_NEW].leaks;
    bool has_unchecked = update ? update->leaves_unchecked : result->unchecked->len > 0;
    return grade_if(has_leaks || result->new_misuses, has_unchecked || result->coverage == COVERAGE_NONE);
}

static int status_of(const struct result *result, enum grade grade) {
    const struct judge_options *options = &result->judge->options;
    const struct leaks_run *run = &result->recording->run;
    if (options->wraps_command && (run->status != 0 || run->reclaiming)) return run->status;
    if (grade == GRADE_FAILED) return options->leak_status;
    return grade == GRADE_INCOMPLETE && !options->allow_unchecked ? STATUS_UNCHECKED : STATUS_CLEAN;
}

struct ruling status_decide(const struct result *result) {
    enum grade grade = grade_of(result);
    return (struct ruling){grade, status_of(result, grade)};
}
