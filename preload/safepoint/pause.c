#include "safepoint/pause.h"

#include "arch_glibc.h"
#include "heap/audit.h"
#include "os/clock.h"
#include "os/invariant.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "process/process.h"
#include "stacks/stacks.h"
#include "threads/helper.h"

#include <errno.h>

enum { STACK_BYTES = 256 << 10 };

struct pause_times pause_times;

static struct lock lock;
// Not mapped on demand: a process that has run out of memory is still to say so.
static _Alignas(16) char stack[STACK_BYTES];

struct job {
    void (*work)(void *);
    void *argument;
};

struct pause {
    struct stopped_thread self;
    enum stop_kind kind;
    pause_work *work;
    void *argument;
};

void pause_lock(void) {
    lock_acquire(&lock, RANK_PAUSE);
}

bool pause_try_lock(void) {
    return lock_try(&lock, RANK_PAUSE);
}

void pause_unlock(void) {
    lock_release(&lock, RANK_PAUSE);
}

void pause_on_side_stack(void (*work)(void *), void *argument) {
    INVARIANT(lock_is_held(RANK_PAUSE));
    struct range side = {(uintptr_t)stack, (uintptr_t)stack + sizeof stack};
    if (range_contains(side, stack_pointer())) {
        work(argument);
        return;
    }
    int program_errno = errno;
    critical_hold_signals(0);
    call_on_stack(side.end, work, argument);
    errno = program_errno;
}

static void run_with_descriptors(void *argument) {
    const struct job *job = argument;
    helper_run_with_descriptors(job->work, job->argument);
}

void pause_with_descriptors(void (*work)(void *), void *argument) {
    pause_on_side_stack(run_with_descriptors, &(struct job){work, argument});
}

static void run_stopped(void *argument) {
    const struct pause *pause = argument;
    uint64_t began = clock_now();
    struct world world;
    long error = world_stop(&world, &pause->self, pause->kind);
    stacks_resolve_pending();
    INVARIANT(error || !world.complete || process.phase == PROCESS_CHECKED || heap_is_sound());
    pause->work(&world, error, pause->argument);
    world_resume(&world);
    uint64_t length = clock_now() - began;
    pause_times.total_ns += length;
    pause_times.longest_ns = MAX(pause_times.longest_ns, length);
}

void pause_world(struct caller caller, enum stop_kind kind, pause_work *work, void *argument) {
    struct stopped_thread self = {.tid = (uint64_t)SYSCALL(gettid),
                                  .control = thread_pointer(),
                                  .record = thread_current,
                                  .progress = STOP_ANSWERED,
                                  .caller = caller};
    pause_with_descriptors(run_stopped, &(struct pause){self, kind, work, argument});
}
