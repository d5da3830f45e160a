#include "cycle/snapshot.h"

#include "os/syscall.h"
#include "roots/declared.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

struct job {
    struct roots *roots;
    snapshot_work *work;
    void *argument;
};

// If memory runs out, the kernel is to take the snapshot and not the program.
static void volunteer_for_oom_killer(void) {
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    SYSCALL(write, fd, "1000", 4);
    SYSCALL(close, fd);
}

// MADV_DONTFORK by a raw system call, or by a driver, leaves a hole that nobody told us of.
static bool lacks_a_mapping(const struct roots *roots) {
    VECTOR_EACH (mapping, &roots->mappings.list) {
        struct range range = mapping->range;
        if (mapping->kind != MAPPING_ANONYMOUS || !mapping->protection || declared_is_uninherited(range))
            continue;
        if (SYSCALL(msync, range.start, range.end - range.start, MS_ASYNC) != -ENOMEM) continue;
        bool was_own = false;
        VECTOR_EACH (own, &roots->mappings.own) was_own |= ranges_overlap(*own, range);
        if (!was_own) return true;
    }
    return false;
}

static void enter(void *argument) {
    const struct job *job = argument;
    SYSCALL(prctl, PR_SET_NAME, "leaksweep-scan");
    volunteer_for_oom_killer();
    if (lacks_a_mapping(job->roots)) job->roots->gaps |= LEAKS_GAP_MEMORY;
    job->work(job->roots, job->argument);
}

bool snapshot_start(struct helper *helper, struct roots *roots, snapshot_work *work, void *argument) {
    return declared_allow_snapshot() &&
           helper_start(helper, HELPER_SNAPSHOT, enter, &(struct job){roots, work, argument});
}
