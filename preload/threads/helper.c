#include "threads/helper.h"

#include "libc/glibc.h"
#include "os/clock.h"
#include "os/critical.h"
#include "os/memory.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "procfs/self.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { STACK_BYTES = 256 << 10, SPARE_DESCRIPTORS = 4, UNSHARE_FIRST = 2 /* CLOSE_RANGE_UNSHARE */ };

#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID)

static const long clone_flags[] = {
    [HELPER_THREAD] = THREAD_FLAGS | CLONE_FILES,
    [HELPER_THREAD_OWN_FILES] = THREAD_FLAGS,
    [HELPER_PROCESS] = CLONE_VM,
    [HELPER_PROCESS_NO_FILES] = CLONE_VM,
    [HELPER_SNAPSHOT] = 0,
};

// A task cannot end without the exit call.
static long clone_task(long flags, void *top, void *child_tid, void *tls, void (*run)(void *),
                       void *argument) {
    const long arguments[ARGUMENT_REGISTERS] = {flags, (long)top, 0, (long)child_tid, (long)tls};
    if (seccomp_would_kill(SYS_clone, arguments) || seccomp_would_kill(SYS_exit, arguments)) return -EPERM;
    return arch_clone(flags, top, child_tid, tls, run, argument);
}

static bool is_thread(const struct helper *helper) {
    return clone_flags[helper->kind] & CLONE_THREAD;
}

static long descriptor_limit(void) {
    struct rlimit limit = {0};
    SYSCALL(getrlimit, RLIMIT_NOFILE, &limit);
    return (long)limit.rlim_cur;
}

static void close_unless_kept(int fd, void *kept) {
    if (fd != *(int *)kept) SYSCALL(close, fd);
}

// The limit may be a billion, so it serves only where there is no list.
static void close_copies(int last) {
    if (self_list_own_descriptors(close_unless_kept, &last) != 0)
        for (long fd = descriptor_limit(); fd-- > 0;) close_unless_kept((int)fd, &last);
    SYSCALL(close, last);
}

static void enter(void *argument) {
    struct helper *helper = argument;
    if (helper->closed_last >= 0)
        close_copies(helper->closed_last);
    else if (helper->kind >= HELPER_PROCESS_NO_FILES && SYSCALL(close_range, 0, ~0U, UNSHARE_FIRST) != 0)
        return;
    helper->run(helper->argument);
}

static long clone_helper(struct helper *helper, long flags, void *top, void *control) {
    flags |= clone_flags[helper->kind] | CLONE_SETTLS | CLONE_UNTRACED;
    return clone_task(flags, top, &helper->alive, control, enter, helper);
}

// A copy of the table holds the program's files open: a pipe does not end, and epoll goes on reporting a
// socket that was closed. So the task shares the table, and leaves it for an empty one. Before Linux 5.9, and
// in some containers, it cannot. Then it closes its copies, a pipe last, while the program waits.
static long clone_without_files(struct helper *helper, void *top, void *control) {
    if (SYSCALL(close_range, 1, 0, UNSHARE_FIRST) == -EINVAL)
        return clone_helper(helper, CLONE_FILES, top, control);
    int ends[2] = {-1, -1};
    long result = SYSCALL(pipe2, ends, O_CLOEXEC);
    if (result != 0) return result;
    helper->closed_last = ends[1];
    result = clone_helper(helper, 0, top, control);
    SYSCALL(close, ends[1]);
    for (char byte; SYSCALL(read, ends[0], &byte, 1) == -EINTR;) continue;
    SYSCALL(close, ends[0]);
    return result;
}

// Otherwise a process that is still at work would be taken for one that has ended.
static bool can_be_reaped(void) {
    return SYSCALL(wait4, INT32_MAX, NULL, __WALL | WNOHANG) == -ECHILD;
}

bool helper_start(struct helper *helper, enum helper_kind kind, void (*run)(void *), void *argument) {
    // The exit of a namespace's first process would close it.
    if (kind >= HELPER_PROCESS && (!self_children_share_namespace() || !can_be_reaped())) return false;
    size_t tls_bytes = glibc_tls_reach();
    char *stack = memory_map(STACK_BYTES + 2 * tls_bytes);
    if (!stack) return false;
    struct thread_control *control = (struct thread_control *)(stack + STACK_BYTES + tls_bytes);
    thread_control_copy_to(control);

    *helper = (struct helper){
        .kind = kind, .alive = 1, .closed_last = -1, .stack = stack, .run = run, .argument = argument};
    long id = kind >= HELPER_PROCESS_NO_FILES ? clone_without_files(helper, stack + STACK_BYTES, control)
                                              : clone_helper(helper, 0, stack + STACK_BYTES, control);
    if (id < 0) helper_forget(helper);
    if (id > 0) helper->id = (int)id;
    return id > 0;
}

void helper_forget(struct helper *helper) {
    memory_unmap(helper->stack);
    *helper = (struct helper){0};
}

bool helper_poll(struct helper *helper, int *status) {
    if (helper->id && SYSCALL(wait4, helper->id, status, __WALL | WNOHANG) == 0) return false;
    helper_forget(helper);
    return true;
}

void helper_await(const struct helper *helper) {
    siginfo_t info;
    if (helper->id && SYSCALL(waitid, P_PID, helper->id, &info, WEXITED | WNOWAIT | __WALL) != 0)
        clock_sleep(MILLISECOND);
}

void helper_join(struct helper *helper) {
    if (!helper->id) return;
    if (is_thread(helper)) {
        while (helper->alive) SYSCALL(futex, &helper->alive, FUTEX_WAIT, 1);
    } else {
        while (SYSCALL(wait4, helper->id, NULL, __WALL) == -EINTR) continue;
    }
    helper_forget(helper);
}

void helper_kill(struct helper *helper) {
    // The poll also proves that the id still names our child.
    if (helper_poll(helper, NULL)) return;
    SYSCALL(kill, helper->id, SIGKILL);
    helper_join(helper);
}

// Pipes are kept, since a scan reads them.
static void run_after_closing_some(void *argument) {
    const struct helper *job = argument;
    int closed = 0;
    for (long fd = descriptor_limit(); fd-- > 0 && closed < SPARE_DESCRIPTORS;) {
        struct stat status = {0};
        if (SYSCALL(fstat, fd, &status) == 0 && S_ISFIFO(status.st_mode)) continue;
        SYSCALL(close, fd);
        closed++;
    }
    for (int fd = 0; closed < SPARE_DESCRIPTORS; fd++, closed++) SYSCALL(close, fd);
    job->run(job->argument);
}

void helper_run_with_descriptors(void (*run)(void *), void *argument) {
    long limit = descriptor_limit();
    bool room = true;
    for (long fd = limit - SPARE_DESCRIPTORS; fd < limit; fd++) room &= SYSCALL(fcntl, fd, F_GETFD) < 0;
    struct helper job = {.run = run, .argument = argument};
    struct helper helper;
    if (!room && helper_start(&helper, HELPER_THREAD_OWN_FILES, run_after_closing_some, &job))
        helper_join(&helper);
    else
        run(argument);
}

struct spawn {
    const char *path;
    char *const *arguments, *const *environment;
    long error;
};

static void execute(void *argument) {
    struct spawn *spawn = argument;
    for (int signal = 1; signal < NSIG; signal++) signal_install(signal, SIGNAL_DEFAULT, 0, 0);
    signal_mask_set(0);
    spawn->error = SYSCALL(execve, spawn->path, spawn->arguments, spawn->environment);
}

long helper_spawn(const char *path, char *const arguments[], char *const environment[]) {
    struct spawn spawn = {path, arguments, environment, 0};
    _Alignas(16) uintptr_t stack[2048];
    signal_mask_block(SIGNAL_BIT(SIGCHLD));
    signal_install(SIGCHLD, SIGNAL_DEFAULT, 0, 0); // if it were ignored, the status would be lost
    long pid =
        clone_task(CLONE_VM | CLONE_VFORK | SIGCHLD, stack + COUNT_OF(stack), NULL, NULL, execute, &spawn);
    if (pid > 0 && spawn.error) SYSCALL(wait4, pid);
    return spawn.error ? spawn.error : pid;
}

unsigned helper_core_count(void) {
    uint64_t cores[16] = {0};
    unsigned count = 0;
    SYSCALL(sched_getaffinity, 0, sizeof cores, cores);
    for (size_t i = 0; i < COUNT_OF(cores); i++) count += (unsigned)__builtin_popcountl(cores[i]);
    return MAX(count, 1);
}
