// The calls that make, replace, kill and reap processes.

#include "arch_glibc.h"
#include "libc/next.h"
#include "lifecycle/children.h"
#include "lifecycle/ending.h"
#include "lifecycle/environment.h"
#include "lifecycle/forking.h"
#include "lifecycle/start.h"
#include "threads/sharers.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);

DECLARE_NEXT(__register_atfork);
DECLARE_NEXT(_Fork);

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT_VERSION(old_posix_spawn, posix_spawn, GLIBC_OLD_POSIX_SPAWN);
DECLARE_NEXT_VERSION(old_posix_spawnp, posix_spawnp, GLIBC_OLD_POSIX_SPAWN);
DECLARE_NEXT(clone);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);
DECLARE_NEXT(kill);
DECLARE_NEXT(wait4);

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
    bool announced = children_before_exec((struct program_name){path, search, AT_FDCWD}, arguments);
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
    bool announced = children_before_exec((struct program_name){path, false, directory}, arguments);
    int result = NEXT(execveat)(directory, path, arguments, CHILD_ENVIRONMENT(environment), flags);
    children_exec_failed(announced);
    return result;
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
    return execveat(fd, "", arguments, environment, AT_EMPTY_PATH);
}

#define SPAWN_PARAMETERS                                                                                     \
    pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                                 \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]

static int spawn(struct next *next, bool search, SPAWN_PARAMETERS) {
    library_start();
    pid_t child = 0;
    if (!pid) pid = &child;
    int (*function)(SPAWN_PARAMETERS) = (__typeof__(function))next_function(next);
    int error = function(pid, path, actions, attributes, arguments, CHILD_ENVIRONMENT(environment));
    if (!error) children_spawned(*pid, (struct program_name){path, search, AT_FDCWD}, arguments);
    return error;
}

#define DEFINE_SPAWN(name, search)                                                                           \
    EXPORT int name(SPAWN_PARAMETERS) {                                                                      \
        return spawn(&next_##name, search, pid, path, actions, attributes, arguments, environment);          \
    }

// The old versions hand a file that is no program to a shell.
int old_posix_spawn(SPAWN_PARAMETERS), old_posix_spawnp(SPAWN_PARAMETERS);
DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)
DEFINE_SPAWN(old_posix_spawn, false)
DEFINE_SPAWN(old_posix_spawnp, true)
EXPORT_AS_VERSION(old_posix_spawn, posix_spawn, GLIBC_OLD_POSIX_SPAWN);
EXPORT_AS_VERSION(old_posix_spawnp, posix_spawnp, GLIBC_OLD_POSIX_SPAWN);

EXPORT int system(const char *command) {
    __attribute__((unused, cleanup(environment_take_back))) char **kept = environment_lend();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    __attribute__((unused, cleanup(environment_take_back))) char **kept = environment_lend();
    return NEXT(popen)(command, mode);
}

EXPORT int kill(pid_t pid, int signal) {
    if (signal == SIGKILL) forking_check_before_kill(pid);
    return NEXT(kill)(pid, signal);
}

// Only its parent learns which signal killed a process.
EXPORT pid_t wait4(pid_t pid, int *status, int flags, struct rusage *usage) {
    int unwanted = 0;
    if (!status) status = &unwanted;
    pid_t reaped = NEXT(wait4)(pid, status, flags, usage);
    if (reaped > 0) children_reaped(reaped, *status);
    return reaped;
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
