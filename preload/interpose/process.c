// The calls that make, replace, kill and reap processes.

#include "interpose/process.h"
#include "interpose/watched.h"
#include "libc/next.h"
#include "lifecycle/children.h"
#include "lifecycle/ending.h"
#include "lifecycle/environment.h"
#include "lifecycle/forking.h"
#include "lifecycle/killing.h"
#include "lifecycle/start.h"
#include "os/syscall.h"
#include "threads/sharers.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);

EXPORT pid_t _Fork(void);

DECLARE_NEXT(__register_atfork);
DECLARE_NEXT(_Fork);

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);

DECLARE_NEXT(syscall);
DECLARE_NEXT(clone);
DECLARE_NEXT(wait4);
DECLARE_NEXT(waitid);

// Ours are registered first.
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module) {
    library_start();
    return NEXT(__register_atfork)(prepare, parent, child, module);
}

EXPORT pid_t _Fork(void) {
    forking_prepare();
    pid_t pid = NEXT(_Fork)();
    if (pid == 0)
        forking_resume_child();
    else
        forking_resume_parent();
    return pid;
}

struct clone_start {
    int (*run)(void *);
    void *argument;
};

static long end_clone(struct call_frame *frame, void *status) {
    return ending_now(frame, (int)(intptr_t)status);
}

// libc ends the child by a raw system call when this returns.
static int enter_clone(void *argument) {
    const struct clone_start *start = argument;
    forking_resume_child();
    return (int)frame_call(end_clone, (void *)(intptr_t)start->run(start->argument));
}

EXPORT int clone(int (*run)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    if (run && forking_is_done_by((unsigned)flags)) {
        struct clone_start start = {run, argument};
        forking_prepare();
        int pid = NEXT(clone)(enter_clone, stack, flags, &start, parent_tid, tls, child_tid);
        forking_resume_parent();
        return pid;
    }
    bool shares = sharers_come_of((unsigned)flags);
    if (shares) sharers_expect();
    int pid = NEXT(clone)(run, stack, flags, argument, parent_tid, tls, child_tid);
    if (shares) sharers_add(pid);
    return pid;
}

static int execute(const char *path, bool search, char *const arguments[], char *const environment[]) {
    library_start();
    struct announcement announced =
        children_before_exec((struct program_name){path, search, AT_FDCWD}, arguments, environment);
    int result = (search ? NEXT(execvpe) : NEXT(execve))(path, arguments, CHILD_ENVIRONMENT(environment));
    children_exec_failed(announced);
    return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    return execute(path, false, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[]) {
    return execute(path, false, arguments, environ);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    return execute(name, true, arguments, environment);
}

EXPORT int execvp(const char *name, char *const arguments[]) {
    return execute(name, true, arguments, environ);
}

static int execute_list(const char *path, bool search, bool with_environment, const char *first,
                        va_list rest) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *)) count++;
    va_end(counted);
    const char **arguments = __builtin_alloca(count * sizeof *arguments);
    arguments[0] = first;
    for (size_t i = 1; i < count; i++) arguments[i] = va_arg(rest, const char *);
    return execute(path, search, (char *const *)arguments,
                   with_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, search, with_environment)                                                     \
    EXPORT int name(const char *path, const char *first, ...) {                                              \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = execute_list(path, search, with_environment, first, rest);                              \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

DEFINE_LIST_EXEC(execl, false, false)
DEFINE_LIST_EXEC(execle, false, true)
DEFINE_LIST_EXEC(execlp, true, false)

EXPORT int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
                    int flags) {
    library_start();
    struct announcement announced =
        children_before_exec((struct program_name){path, false, directory}, arguments, environment);
    int result =
        (int)NEXT(syscall)(SYS_execveat, directory, path, arguments, CHILD_ENVIRONMENT(environment), flags);
    children_exec_failed(announced);
    return result;
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
    return execveat(fd, "", arguments, environment, AT_EMPTY_PATH);
}

WATCH(killing_watch_call, kill, kill);

EXPORT int killpg(pid_t group, int signal) {
    return group < 0 ? (int)syscall_result_to_errno(-EINVAL) : kill(-group, signal);
}

// Only its parent learns how a process ended.
EXPORT pid_t wait4(pid_t pid, int *status, int flags, struct rusage *usage) {
    int unwanted = 0;
    if (!status) status = &unwanted;
    pid_t reaped = NEXT(wait4)(pid, status, flags, usage);
    if (reaped > 0) children_reaped(reaped, *status);
    return reaped;
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int flags) {
    siginfo_t unwanted;
    if (!info) info = &unwanted;
    int result = NEXT(waitid)(type, id, info, flags);
    bool was_killed = result == 0 && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED);
    if ((was_killed || (result == 0 && info->si_code == CLD_EXITED)) && !(flags & WNOWAIT))
        children_reaped(info->si_pid,
                        was_killed ? W_EXITCODE(0, info->si_status) : W_EXITCODE(info->si_status, 0));
    return result;
}

EXPORT pid_t wait3(int *status, int flags, struct rusage *usage) {
    return wait4(-1, status, flags, usage);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int flags) {
    return wait4(pid, status, flags, NULL);
}

EXPORT pid_t wait(int *status) {
    return wait4(-1, status, 0, NULL);
}
