#include "lifecycle/ending.h"

#include "base/notice.h"
#include "base/options.h"
#include "check/check.h"
#include "libc/glibc.h"
#include "libc/next.h"
#include "lifecycle/settling.h"
#include "os/syscall.h"
#include "process/process.h"
#include "report/channel.h"

#include <stdio.h>
#include <stdlib.h>

DECLARE_NEXT(on_exit);
DECLARE_NEXT(__cxa_at_quick_exit);

static THREAD_LOCAL const struct call_frame *exit_frame;
static THREAD_LOCAL int exit_status;

// Programs such as coreutils close stderr in an exit handler.
static void keep_stderr(void *unused) {
    (void)unused;
    if (!channel_is_open() && process_may_pause()) notice_keep_descriptor();
}

// Each handler runs once. Of two threads that exit, one would find ours taken, and end the process in the
// middle of the check. So the second has the check made before it goes on.
int ending_begin(const struct call_frame *frame, int status) {
    static _Atomic int exiting_pid;
    if (!process_is_ours()) return status;
    bool is_second = atomic_exchange(&exiting_pid, process.pid) == process.pid && !exit_frame;
    exit_frame = frame;
    exit_status = status;
    keep_stderr(NULL);
    if (!is_second) settling_wait_for_threads();
    return is_second ? ending_now(frame, status) : status;
}

// error() and err() call exit inside libc, where we cannot step in. A thread's destructors are the first
// thing that it runs.
void ending_watch_for_libc_exit(void) {
    if (process_is_attached() && !channel_is_open()) __cxa_thread_atexit_impl(keep_stderr, NULL, &process);
}

int ending_now(const struct call_frame *frame, int status) {
    bool failed = check_last((struct caller){.frame = frame}, LEAKS_EXITED, status & UINT8_MAX);
    return failed && options.exit_code && !(status & UINT8_MAX) ? (int)options.exit_code : status;
}

// When the last thread returns, libc calls exit from where the thread's own frames were.
static const struct call_frame *frame_of_ended_thread(void) {
    threads_lock();
    const struct thread_stack *stack = table_find(&thread_stacks, thread_pointer());
    uintptr_t sp = stack && stack->ended ? stack->entry_sp : 0;
    threads_unlock();
    return sp ? frame_below(sp) : NULL;
}

static long check_from_handler(struct call_frame *frame, void *unused) {
    (void)unused;
    const struct call_frame *origin = exit_frame ? exit_frame : frame_of_ended_thread();
    return ending_now(origin ? origin : frame, exit_status);
}

static void after_exit_handlers(int status, void *unused) {
    exit_status = status;
    int changed = (int)frame_call(check_from_handler, unused);
    if (changed == status) return;
    fcloseall(); // in glibc, the very flush that exit would do next
    SYSCALL(exit_group, changed);
}

static void after_quick_exit_handlers(void *unused) {
    int changed = (int)frame_call(check_from_handler, unused);
    if (changed != exit_status) SYSCALL(exit_group, changed);
}

void ending_start(void) {
    NEXT(on_exit)(after_exit_handlers, NULL);
    NEXT(__cxa_at_quick_exit)(after_quick_exit_handlers, NULL);
}
