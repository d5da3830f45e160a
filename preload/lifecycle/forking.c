#include "lifecycle/forking.h"

#include "check/check.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "heap/heap.h"
#include "heap/notes.h"
#include "heap/site_counts.h"
#include "libc/glibc.h"
#include "libc/next.h"
#include "lifecycle/environment.h"
#include "lifecycle/inheritance.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "process/process.h"
#include "safepoint/dispositions.h"
#include "threads/sharers.h"

DECLARE_NEXT(__register_atfork);

static THREAD_LOCAL bool locked;

// In the order of their ranks.
static const struct {
    void (*lock)(void), (*unlock)(void);
} locks[] = {{pause_lock, pause_unlock},   {environment_lock, environment_unlock},
             {notes_lock, notes_unlock},   {threads_lock, threads_unlock},
             {heap_lock, heap_unlock},     {site_counts_lock, site_counts_unlock},
             {stacks_lock, stacks_unlock}, {memory_lock, memory_unlock}};

// Signals are held until the child is a process of its own, so that those which were deferred are the
// parent's.
void forking_prepare(void) {
    locked = !glibc_is_single_threaded() && !lock_any_held();
    // Until it has the first lock, the thread may be waiting for a stop that waits for it.
    for (size_t i = 0; locked && i < COUNT_OF(locks); i++) locks[i].lock();
    critical_enter(CRITICAL_SIGNAL);
    critical_hold_signals(0);
}

static void unlock_all(void) {
    for (size_t i = COUNT_OF(locks); locked && i-- > 0;) locks[i].unlock();
}

void forking_resume_parent(void) {
    inheritance_after_fork(false);
    unlock_all();
    critical_leave(CRITICAL_SIGNAL);
}

void forking_resume_child(void) {
    unlock_all();
    critical_forget_deferred();
    process.pid = (int)SYSCALL(getpid);
    if (process.phase == PROCESS_CHECKED) process.phase = PROCESS_RUNNING;
    pause_times = (struct pause_times){0};
    if (process.pid == 1) dispositions_restore_defaults();
    threads_forget_others();
    sharers_forget();
    heap_begin_fork_level();
    site_counts_clear();
    request_forget();
    collector_forget();
    check_introduce(CHANNEL_FORKED);
    critical_leave(CRITICAL_SIGNAL);
    inheritance_after_fork(true);
}

// fork takes stdio's lock after the handlers, and a thread that stdio's lock waits for may be in malloc.
static void before_fork(void) {
    if (!glibc_is_single_threaded()) _IO_list_lock();
    forking_prepare();
}

static void in_parent(void) {
    if (!glibc_is_single_threaded()) _IO_list_unlock();
    forking_resume_parent();
}

static void in_child(void) {
    if (!glibc_is_single_threaded()) _IO_list_resetlock();
    forking_resume_child();
}

void forking_start(void) {
    NEXT(__register_atfork)(before_fork, in_parent, in_child, NULL);
}
