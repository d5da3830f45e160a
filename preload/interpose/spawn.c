// The calls that start a program in a new process, where no fork handler and no wrapper of exec runs.

#include "libc/glibc.h"
#include "libc/next.h"
#include "lifecycle/children.h"
#include "lifecycle/environment.h"
#include "lifecycle/start.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT(pidfd_spawn);
DECLARE_NEXT(pidfd_spawnp);
DECLARE_NEXT(pidfd_getpid);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);

#define SPAWN_PARAMETERS                                                                                     \
    int *child, const char *path, const posix_spawn_file_actions_t *actions,                                 \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]

typedef int spawn_function(SPAWN_PARAMETERS);
typedef pid_t pid_finder(int child);

// Without `pid_of`, what the function gives is the pid.
static int spawn(spawn_function *function, pid_finder *pid_of, bool search, SPAWN_PARAMETERS) {
    if (!function) return ENOSYS;
    library_start();
    int unwanted = 0;
    if (!child && !pid_of) child = &unwanted;
    struct announcement expected = children_expect((struct program_name){path, search, AT_FDCWD}, arguments);
    int error = function(child, path, actions, attributes, arguments, CHILD_ENVIRONMENT(environment));
    int program_errno = errno;
    if (error) children_not_spawned(expected);
    if (!error && expected.made && child) children_spawned(expected, pid_of ? pid_of(*child) : *child);
    errno = program_errno;
    return error;
}

#define DEFINE_SPAWN(name, function, pid_of, search)                                                         \
    EXPORT int name(SPAWN_PARAMETERS);                                                                       \
    int name(SPAWN_PARAMETERS) {                                                                             \
        return spawn((spawn_function *)(function), (pid_finder *)(pid_of), search, child, path, actions,     \
                     attributes, arguments, environment);                                                    \
    }

DEFINE_SPAWN(posix_spawn, NEXT(posix_spawn), NULL, false)
DEFINE_SPAWN(posix_spawnp, NEXT(posix_spawnp), NULL, true)
DEFINE_SPAWN(pidfd_spawn, next_find(&next_pidfd_spawn), next_find(&next_pidfd_getpid), false)
DEFINE_SPAWN(pidfd_spawnp, next_find(&next_pidfd_spawnp), next_find(&next_pidfd_getpid), true)

// The old versions hand a file that is no program to a shell.
#ifdef GLIBC_OLD_POSIX_SPAWN
DECLARE_NEXT_VERSION(old_posix_spawn, posix_spawn, GLIBC_OLD_POSIX_SPAWN);
DECLARE_NEXT_VERSION(old_posix_spawnp, posix_spawnp, GLIBC_OLD_POSIX_SPAWN);
DEFINE_SPAWN(old_posix_spawn, NEXT(old_posix_spawn), NULL, false)
DEFINE_SPAWN(old_posix_spawnp, NEXT(old_posix_spawnp), NULL, true)
EXPORT_AS_VERSION(old_posix_spawn, posix_spawn, GLIBC_OLD_POSIX_SPAWN);
EXPORT_AS_VERSION(old_posix_spawnp, posix_spawnp, GLIBC_OLD_POSIX_SPAWN);
#endif

// A shell that cannot be started has the status of one that did not find its command. Only errno tells them
// apart.
EXPORT int system(const char *command) {
    enum { NOT_FOUND = 127 };
    library_start();
    __attribute__((unused, cleanup(environment_take_back))) char **kept = environment_lend();
    struct announcement expected = children_expect_shell(command);
    int program_errno = errno;
    errno = 0;
    int status = NEXT(system)(command);
    if (command ? status == W_EXITCODE(NOT_FOUND, 0) && errno && errno != EINTR : !status)
        children_not_spawned(expected);
    else if (command && status != -1)
        children_shell_ended(expected, status);
    if (!errno) errno = program_errno;
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
    library_start();
    __attribute__((unused, cleanup(environment_take_back))) char **kept = environment_lend();
    struct announcement expected = children_expect_shell(command);
    FILE *stream = NEXT(popen)(command, mode);
    if (!stream) children_not_spawned(expected);
    return stream;
}
