#include "lifecycle/settling.h"

#include "libc/glibc.h"
#include "os/clock.h"
#include "process/process.h"
#include "procfs/task.h"
#include "threads/thread.h"

// A thread that uses more processor time than this is not about to finish. On a busy machine it may have to
// wait far longer for its turn.
#define WORK_MAX (2 * MILLISECOND)
#define WAIT_MAX (200 * MILLISECOND)

// One that is in a blocking call may have been set aside by the thread that it woke. Asking about all would
// take long.
static bool has_slept_for_long(const struct thread *thread) {
    return thread->call.frame && thread->call.began + WAIT_MAX < clock_now_roughly();
}

static bool any_other_runs(void) {
    bool found = false;
    threads_lock();
    for (const struct thread *thread = threads; thread && !found; thread = thread->next)
        found = thread != thread_current && thread->tid && !thread->is_spare && !has_slept_for_long(thread) &&
                task_state((uint64_t)thread->tid) == 'R';
    threads_unlock();
    return found;
}

void settling_wait_for_threads(void) {
    if (glibc_is_single_threaded() || !process_may_pause()) return;
    uint64_t began = clock_now(), worked = clock_of_process();
    for (uint64_t wait = MILLISECOND / 20;
         any_other_runs() && clock_now() - began < WAIT_MAX && clock_of_process() - worked < WORK_MAX;
         wait += wait / 2)
        clock_sleep(wait);
}
