// The calls that make, replace, kill and reap processes.

#include "runtime/process.h"
#include "base/text.h"
#include "runtime/children.h"
#include "runtime/forking.h"
#include "runtime/next.h"
#include "runtime/start.h"

#include <fcntl.h>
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
DECLARE_NEXT(daemon);
DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);
DECLARE_NEXT(kill);
DECLARE_NEXT(wait4);

// Ours are registered first.
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module) {
    runtime_start();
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

__attribute__((used)) static long enter_daemon(struct call_frame *frame, void *unused) {
    (void)unused;
    frame_clear_arguments(frame, 2);
    forking_to_exit = frame;
    int result = NEXT(daemon)((int)frame->arguments[0], (int)frame->arguments[1]);
    forking_to_exit = NULL;
    return result;
}
FRAME_ENTRY(daemon, enter_daemon, next_daemon);

static int execute(const char *path, bool search, char *const arguments[], char *const environment[]) {
    runtime_start();
    bool announced = children_before_exec(path, search, arguments);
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
    runtime_start();
    char whole[PATH_MAX];
    text_format(whole, sizeof whole, "/proc/self/fd/%d%s%s", directory, *path ? "/" : "", path);
    bool announced =
        children_before_exec(*path == '/' || directory == AT_FDCWD ? path : whole, false, arguments);
    int result = NEXT(execveat)(directory, path, arguments, CHILD_ENVIRONMENT(environment), flags);
    children_exec_failed(announced);
    return result;
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
    return execveat(fd, "", arguments, environment, AT_EMPTY_PATH);
}

static int spawn(pid_t *pid, const char *path, bool search, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {
    runtime_start();
    pid_t child = 0;
    if (!pid) pid = &child;
    int error = (search ? NEXT(posix_spawnp) : NEXT(posix_spawn))(pid, path, actions, attributes, arguments,
                                                                  CHILD_ENVIRONMENT(environment));
    if (!error) children_spawned(*pid, path, search, arguments);
    return error;
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[]) {
    return spawn(pid, path, false, actions, attributes, arguments, environment);
}

EXPORT int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const environment[]) {
    return spawn(pid, name, true, actions, attributes, arguments, environment);
}

// system and popen start their shell inside libc, with `environ`. It is lent another only if the program
// has taken our variables out.
struct loan {
    char **own, **lent;
};

static void end_loan(const struct loan *loan) {
    if (environ == loan->lent) environ = loan->own;
}

#define LEND_ENVIRONMENT()                                                                                   \
    __attribute__((cleanup(end_loan))) struct loan loan = {environ, CHILD_ENVIRONMENT(environ)};             \
    if (loan.lent != loan.own) environ = loan.lent

EXPORT int system(const char *command) {
    LEND_ENVIRONMENT();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    LEND_ENVIRONMENT();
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
