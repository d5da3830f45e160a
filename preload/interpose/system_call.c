// syscall(), through which some runtimes make the calls that the other wrappers watch, and prctl().

#include "interpose/blocking.h"
#include "interpose/memory.h"
#include "interpose/process.h"
#include "interpose/signal.h"
#include "interpose/watched.h"
#include "lifecycle/ending.h"
#include "lifecycle/forking.h"
#include "lifecycle/killing.h"
#include "lifecycle/sandbox.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "roots/declared.h"
#include "safepoint/system_calls.h"
#include "threads/sharers.h"

#include <linux/io_uring.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

DECLARE_NEXT(syscall);

// Reached only by way of choose_system_call().
HIDDEN void syscall_blocking(void), syscall_forking(void);

static long execute(long number, long a, long b, long c, long d, long e) {
    if (number == SYS_execve) return execve((const char *)a, (char **)b, (char **)c);
    return execveat((int)a, (const char *)b, (char **)c, (char **)d, (int)e);
}

__attribute__((used)) static long enter_blocking(struct call_frame *frame, void *next) {
    long number = frame->arguments[0];
    if (number == SYS_rt_sigtimedwait) return blocking_wait_for_signals(frame, next, frame->arguments + 1);
    // A wait has no second address, so that register holds a stale word.
    if (number == SYS_futex && system_call_describe(number, frame->arguments + 1).waits)
        frame_clear_arguments(frame, 5);
    return blocking_call(frame, next, number, frame->arguments[1]);
}
FRAME_ENTRY(syscall_blocking, enter_blocking, next_syscall);

__attribute__((used)) static long enter_forking(struct call_frame *frame, void *unused) {
    (void)unused;
    const long *a = frame->arguments;
    forking_prepare();
    long pid = NEXT(syscall)(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (pid == 0)
        forking_resume_child();
    else
        forking_resume_parent();
    return pid;
}
FRAME_ENTRY(syscall_forking, enter_forking, next_syscall);

static long change_signal_stack(long number, const stack_t *stack, stack_t *old) {
    (void)number;
    return signal_change_stack(stack, old);
}

// libseccomp probes with flags that are invalid, or without a filter.
static void watch_filters(const struct call_frame *frame, long number, const long *arguments) {
    (void)frame;
    bool is_strict = false, is_filter = false;
    if (number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP) {
        is_strict = (unsigned)arguments[1] == SECCOMP_MODE_STRICT;
        is_filter = (unsigned)arguments[1] == SECCOMP_MODE_FILTER;
    } else if (number == SYS_seccomp) {
        is_strict = (unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)arguments[1];
        is_filter = (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER;
    }
    if (is_strict) sandbox_prepare(NULL);
    if (is_filter && arguments[2]) sandbox_prepare((const struct sock_fprog *)arguments[2]);
}

WATCH(watch_filters, prctl, prctl);

static void *choose_clone(unsigned long flags, uintptr_t stack) {
    if (sharers_come_of(flags)) sharers_expect();
    return forking_is_done_by(flags) && !stack ? (void *)syscall_forking : next_function(&next_syscall);
}

// Programs probe for the call with arguments that are invalid.
static void *choose_clone3(const struct clone_args *wanted, size_t size) {
    bool is_valid = size >= CLONE_ARGS_SIZE_VER0 && memory_is_readable((uintptr_t)&wanted->flags) &&
                    memory_is_readable((uintptr_t)&wanted->stack);
    return is_valid ? choose_clone(wanted->flags, wanted->stack) : next_function(&next_syscall);
}

static void watch_ring(const struct io_uring_params *wanted) {
    enum { IN_OWN_MEMORY = 1 << 14 }; // IORING_SETUP_NO_MMAP, which older headers lack
    if (memory_is_readable((uintptr_t)&wanted->flags) && wanted->flags & IN_OWN_MEMORY)
        declared_note_hidden_queue();
}

// Most calls go straight on, with no frame of ours left: vfork and clone could not return through one.
__attribute__((used)) static void *choose_system_call(struct call_frame *frame) {
    long number = frame->arguments[0];
    long *arguments = frame->arguments + 1;
    memory_watch_call(frame, number, arguments);
    signal_watch_call(number, arguments);
    watch_filters(frame, number, arguments);
    killing_watch_call(frame, number, arguments);
    if (system_call_may_wait(number)) return (void *)syscall_blocking;
    switch (number) {
    case SYS_clone: return choose_clone((unsigned long)arguments[0], (uintptr_t)arguments[1]);
    case SYS_clone3: return choose_clone3((const struct clone_args *)arguments[0], (size_t)arguments[1]);
#ifdef SYS_fork
    case SYS_fork: return (void *)syscall_forking;
#endif
    case SYS_execve:
    case SYS_execveat: return (void *)execute;
    case SYS_io_uring_setup: watch_ring((const struct io_uring_params *)arguments[1]); break;
    case SYS_sigaltstack: return (void *)change_signal_stack;
    case SYS_exit_group:
        frame_clear_arguments(frame, 2);
        arguments[0] = ending_now(frame, (int)arguments[0]);
        break;
    default: break;
    }
    return next_function(&next_syscall);
}
FRAME_DISPATCH(syscall, choose_system_call);
