#include "runtime/forking.h"

#include "base/file.h"
#include "base/text.h"
#include "cycle/collector.h"
#include "heap/heap.h"
#include "heap/notes.h"
#include "heap/site_counts.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "runtime/channel.h"
#include "runtime/ending.h"
#include "runtime/next.h"
#include "runtime/process.h"
#include "runtime/request.h"

#include <sys/single_threaded.h>

#define KILL_PATIENCE (2 * SECOND)
enum { FORKED_WITHOUT_EXEC = 0x40 };

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

DECLARE_NEXT(__register_atfork);

static THREAD_LOCAL bool locked;
THREAD_LOCAL const struct call_frame *forking_to_exit;

// In the order in which they nest.
static const struct {
    void (*lock)(void), (*unlock)(void);
} locks[] = {{pause_lock, pause_unlock},     {notes_lock, notes_unlock},
             {threads_lock, threads_unlock}, {site_counts_lock, site_counts_unlock},
             {heap_lock, heap_unlock},       {stacks_lock, stacks_unlock},
             {memory_lock, memory_unlock}};

void forking_prepare(void) {
    locked = !__libc_single_threaded && !lock_any_held();
    for (size_t i = 0; locked && i < COUNT_OF(locks); i++) locks[i].lock();
}

void forking_resume_parent(void) {
    for (size_t i = COUNT_OF(locks); locked && i-- > 0;) locks[i].unlock();
}

void forking_resume_child(void) {
    uint64_t mask = signals_block(~0UL);
    forking_resume_parent();
    process.pid = (int)SYSCALL(getpid);
    process.finished = false;
    threads_forget_others();
    heap_begin_fork_level();
    site_counts_clear();
    request_forget();
    collector_forget();
    channel_send(CHANNEL_STARTED, 0, 1, process.command, process.command_size);
    signals_set_mask(mask);
}

// fork takes stdio's lock after the handlers, and a thread that stdio's lock waits for may be in malloc.
static void before_fork(void) {
    if (!__libc_single_threaded) _IO_list_lock();
    forking_prepare();
}

static void in_parent(void) {
    forking_resume_parent();
    if (!__libc_single_threaded) _IO_list_unlock();
    if (forking_to_exit) ending_now(forking_to_exit, 0);
}

static void in_child(void) {
    if (!__libc_single_threaded) _IO_list_resetlock();
    forking_resume_child();
}

void forking_start(void) {
    NEXT(__register_atfork)(before_fork, in_parent, in_child, NULL);
}

static bool is_running_copy(int pid) {
    char path[32];
    text_format(path, sizeof path, "/proc/%d/stat", pid);
    struct task_status status;
    return task_status_read(path, &status) == 0 && status.parent == process.pid &&
           status.flags & FORKED_WITHOUT_EXEC && strchr("RSD", status.state);
}

// The child kills itself when it is done. It ignores a request that comes before it is set up.
void forking_check_before_kill(int pid) {
    if (pid <= 0 || !channel_is_open() || process.sandboxed || !process_is_ours()) return;
    uint64_t began = clock_now();
    for (uint64_t wait = MILLISECOND / 4; is_running_copy(pid) && clock_now() - began < KILL_PATIENCE;
         wait += wait / 2) {
        if (signal_request(pid, pid, CHECK_SIGNAL, CHECK_BEFORE_KILL, 0) != 0) return;
        clock_sleep(wait);
    }
}
