#include "cycle/snapshot.h"

#include "os/syscall.h"
#include "procfs/proc_file.h"
#include "procfs/self.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct job {
    struct roots *roots;
    snapshot_work *work;
    void *argument;
};

// Few programs keep memory from their children, and asking the kernel about that makes the pause longer. So
// the snapshot asks, and only after one has found such memory does the process ask first. If a snapshot has a
// hole even then, the kernel does not tell, and no more are made. A snapshot that gives up exits with
// the caution that it calls for.
enum { SNAPSHOT_ASKS, PROCESS_ASKS, KERNEL_IS_SILENT };
static int caution;

// A snapshot cannot use the process's proxy.
long snapshot_capture_roots(struct roots *roots, const struct world *world) {
    roots->copies_uninherited = caution == PROCESS_ASKS || proc_uses_proxy();
    return roots_capture(roots, world);
}

// Before anything is mapped, which could fill a hole.
static bool is_true_copy(struct roots *roots) {
    VECTOR_EACH (mapping, &roots->mappings.list) {
        if (roots_may_scan(mapping) && !roots_has_copied_out(roots, mapping) &&
            SYSCALL(msync, mapping->range.start, range_length(mapping->range), MS_ASYNC) != 0 &&
            !mappings_overlap_own(&roots->mappings, mapping->range))
            return false;
    }
    if (roots->copies_uninherited) return true;
    if (!mappings_add_details(&roots->mappings)) return false;
    VECTOR_EACH (mapping, &roots->mappings.list)
        if (roots_may_scan(mapping) && mapping->details & DETAIL_UNINHERITED) return false;
    return true;
}

static void enter(void *argument) {
    const struct job *job = argument;
    SYSCALL(prctl, PR_SET_NAME, "leaksweep-scan");
    self_volunteer_for_oom_killer();
    if (!is_true_copy(job->roots))
        SYSCALL(exit, job->roots->copies_uninherited ? KERNEL_IS_SILENT : PROCESS_ASKS);
    job->work(job->roots, job->argument);
}

bool snapshot_start(struct helper *helper, struct roots *roots, snapshot_work *work, void *argument) {
    return !roots->must_stay_in_place && caution != KERNEL_IS_SILENT &&
           helper_start(helper, HELPER_SNAPSHOT, enter, &(struct job){roots, work, argument});
}

enum snapshot_state snapshot_poll(struct helper *helper) {
    int status = 0;
    if (!helper_poll(helper, &status)) return SNAPSHOT_AT_WORK;
    if (!WIFEXITED(status) || WEXITSTATUS(status) == 0) return SNAPSHOT_ENDED;
    caution = MAX(caution, WEXITSTATUS(status));
    return SNAPSHOT_GAVE_UP;
}
