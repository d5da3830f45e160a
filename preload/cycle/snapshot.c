#include "cycle/snapshot.h"

#include "os/syscall.h"
#include "procfs/self.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { NO_TRUE_COPY = 1 };

struct job {
    struct roots *roots;
    snapshot_work *work;
    void *argument;
};

// Few programs keep memory from their children, and asking the kernel about that makes the pause longer. So
// the snapshot asks, and only after one has found such memory does the process ask first.
static bool has_met_uninherited;

long snapshot_capture_roots(struct roots *roots, const struct world *world) {
    roots->copies_uninherited = has_met_uninherited;
    return roots_capture(roots, world);
}

// Before anything is mapped, which could fill a hole.
static bool is_true_copy(struct roots *roots) {
    if (roots->copies_uninherited) return true;
    VECTOR_EACH (mapping, &roots->mappings.list) {
        if (roots_may_scan(mapping) &&
            SYSCALL(msync, mapping->range.start, range_length(mapping->range), MS_ASYNC) != 0 &&
            !mappings_overlap_own(&roots->mappings, mapping->range))
            return false;
    }
    if (!mappings_add_details(&roots->mappings)) return false;
    VECTOR_EACH (mapping, &roots->mappings.list)
        if (roots_may_scan(mapping) && mapping->details & DETAIL_UNINHERITED) return false;
    return true;
}

static void enter(void *argument) {
    const struct job *job = argument;
    SYSCALL(prctl, PR_SET_NAME, "leaksweep-scan");
    self_volunteer_for_oom_killer();
    if (!is_true_copy(job->roots)) SYSCALL(exit, NO_TRUE_COPY);
    job->work(job->roots, job->argument);
}

bool snapshot_start(struct helper *helper, struct roots *roots, snapshot_work *work, void *argument) {
    return !roots->must_stay_in_place &&
           helper_start(helper, HELPER_SNAPSHOT, enter, &(struct job){roots, work, argument});
}

enum snapshot_state snapshot_poll(struct helper *helper) {
    int status = 0;
    if (!helper_poll(helper, &status)) return SNAPSHOT_AT_WORK;
    if (!WIFEXITED(status) || WEXITSTATUS(status) != NO_TRUE_COPY) return SNAPSHOT_ENDED;
    has_met_uninherited = true;
    return SNAPSHOT_GAVE_UP;
}
