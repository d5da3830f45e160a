#include "cycle/pause.h"

#include "os/clock.h"
#include "os/helper.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "reclaim/sites.h"
#include "stacks/stacks.h"

#include <errno.h>

enum { STACK_BYTES = 256 << 10 };

static struct lock lock;
// Not mapped on demand: a process that has run out of memory is still to say so.
static _Alignas(16) char stack[STACK_BYTES];

struct job {
    void (*work)(void *);
    void *argument;
};

struct stop {
    struct stopped_thread self;
    pause_work *work;
    void *argument;
};

void pause_lock(void) {
    lock_acquire(&lock);
}

bool pause_try_lock(void) {
    return lock_try(&lock);
}

void pause_unlock(void) {
    lock_release(&lock);
}

static void run_with_descriptors(void *argument) {
    const struct job *job = argument;
    helper_run_with_descriptors(job->work, job->argument);
}

void pause_on_side_stack(void (*work)(void *), void *argument) {
    int program_errno = errno;
    uint64_t mask = signals_block(~0UL);
    call_on_stack(stack + sizeof stack, run_with_descriptors, &(struct job){work, argument});
    signals_set_mask(mask);
    errno = program_errno;
}

static void run_stopped(void *argument) {
    const struct stop *stop = argument;
    uint64_t began = clock_now();
    struct world world;
    long error = world_stop(&world, &stop->self);
    stacks_resolve_pending();
    stop->work(&world, error, stop->argument);
    world_resume(&world);
    uint64_t length = clock_now() - began;
    reclaim_stats.total_pause_ns += length;
    reclaim_stats.longest_pause_ns = MAX(reclaim_stats.longest_pause_ns, length);
}

void pause_world(struct caller caller, pause_work *work, void *argument) {
    struct stopped_thread self = {.tid = (uint64_t)SYSCALL(gettid),
                                  .control = thread_pointer(),
                                  .frame = caller.frame,
                                  .context = caller.context};
    pause_on_side_stack(run_stopped, &(struct stop){self, work, argument});
}
