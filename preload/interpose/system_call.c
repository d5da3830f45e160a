// syscall(), through which some runtimes make the calls that the other wrappers watch, and prctl().

#include "interpose/blocking.h"
#include "interpose/memory.h"
#include "os/syscall.h"
#include "runtime/ending.h"
#include "runtime/forking.h"
#include "runtime/process.h"
#include "runtime/sandbox.h"

#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

DECLARE_NEXT(syscall);
DECLARE_NEXT(prctl);

// Reached only by way of choose_system_call().
HIDDEN void syscall_blocking(void), syscall_forking(void);

static long execute(long number, long a, long b, long c, long d, long e) {
    if (number == SYS_execve) return execve((const char *)a, (char **)b, (char **)c);
    return execveat((int)a, (const char *)b, (char **)c, (char **)d, (int)e);
}

__attribute__((used)) static long enter_blocking(struct call_frame *frame, void *next) {
    return blocking_call(frame, next, frame->arguments[0]);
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

static void watch_prctl(const long *arguments) {
    if ((int)arguments[0] != PR_SET_SECCOMP) return;
    if (arguments[1] == SECCOMP_MODE_STRICT) sandbox_prepare(NULL);
    if (arguments[1] == SECCOMP_MODE_FILTER && arguments[2])
        sandbox_prepare((const struct sock_fprog *)arguments[2]);
}

// Most calls go straight on, with no frame of ours left: vfork and clone could not return through one.
__attribute__((used)) static void *choose_system_call(struct call_frame *frame) {
    long number = frame->arguments[0];
    long *arguments = frame->arguments + 1;
    if (blocking_is_system_call(number)) return (void *)syscall_blocking;
    switch (number) {
    case SYS_clone:
        if (arguments[0] & (CLONE_VM | CLONE_FILES | CLONE_SETTLS) || arguments[1]) break;
        return (void *)syscall_forking;
    case SYS_fork: return (void *)syscall_forking;
    case SYS_execve:
    case SYS_execveat: return (void *)execute;
    case SYS_exit_group:
        frame_clear_arguments(frame, 2);
        arguments[0] = ending_now(frame, (int)arguments[0]);
        break;
    case SYS_madvise:
        memory_watch_advice((void *)arguments[0], (size_t)arguments[1], (int)arguments[2]);
        break;
    case SYS_mprotect: memory_watch_protection((void *)arguments[0], (size_t)arguments[1]); break;
    case SYS_prctl: watch_prctl(arguments); break;
    case SYS_seccomp:
        // libseccomp probes with flags that are invalid, or without a filter.
        if ((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)arguments[1])
            sandbox_prepare(NULL);
        if ((unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2])
            sandbox_prepare((const struct sock_fprog *)arguments[2]);
        break;
    default: break;
    }
    return next_function(&next_syscall);
}
FRAME_DISPATCH(syscall, choose_system_call);

__attribute__((used)) static void *choose_prctl(struct call_frame *frame) {
    watch_prctl(frame->arguments);
    return next_function(&next_prctl);
}
FRAME_DISPATCH(prctl, choose_prctl);
