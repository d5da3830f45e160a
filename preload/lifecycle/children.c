#include "lifecycle/children.h"

#include "base/text.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "lifecycle/environment.h"
#include "os/scratch.h"
#include "os/syscall.h"
#include "process/process.h"
#include "procfs/self.h"
#include "report/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_executable(const char *path) {
    long result = SYSCALL(faccessat, AT_FDCWD, path, X_OK);
    return result == 0 || result == -EPERM; // a filter forbids asking
}

// Leaves an absolute path where it can, so that the launcher can look at the file.
static bool resolve(const char *name, bool search, char path[PATH_MAX]) {
    const char *directories = environment_find(environ, "PATH");
    if (!directories) directories = "/bin:/usr/bin";
    if (!search || strchr(name, '/')) directories = "";
    for (;; directories++) {
        size_t length = *name == '/' ? 0 : strcspn(directories, ":");
        size_t used = 0;
        if (*name != '/' && *directories != '/' && SYSCALL(getcwd, path, PATH_MAX) > 0) {
            used = strlen(path);
            path[used++] = '/';
        }
        if (used + length + 1 < PATH_MAX) {
            memcpy(path + used, directories, length);
            text_format(path + used + length, PATH_MAX - used - length, "%s%s", length ? "/" : "", name);
            if (is_executable(path)) return true;
        }
        directories += length;
        if (*directories != ':') return false;
    }
}

static bool announce(enum channel_kind kind, int pid, struct program_name name, char *const arguments[]) {
    _Static_assert(SCRATCH_BYTES >= COMMAND_BYTES_MAX + PATH_MAX, "a command and a path fit");
    char *command = channel_is_open() && name.path ? scratch_take() : NULL;
    if (!command) return false;
    if (name.directory != AT_FDCWD && *name.path != '/') {
        self_path_through_descriptor(name.directory, name.path, command + COMMAND_BYTES_MAX);
        name.path = command + COMMAND_BYTES_MAX;
    }
    // Shells try each directory in turn, and most of those calls fail.
    bool announced = resolve(name.path, name.search, command) || kind != CHANNEL_EXECUTING;
    if (announced) channel_send(kind, pid, 0, command, command_pack(command, command, arguments));
    scratch_give_back(command);
    return announced;
}

bool children_before_exec(struct program_name name, char *const arguments[]) {
    if (process_may_pause()) {
        // The new program would find our helpers among its children.
        collector_hold(true);
        pause_lock();
        request_cancel();
        pause_unlock();
    }
    bool announced = announce(CHANNEL_EXECUTING, 0, name, arguments);
    request_signal_before_exec();
    return announced;
}

void children_exec_failed(bool announced) {
    request_signal_after_failed_exec();
    if (announced) channel_send(CHANNEL_EXEC_FAILED, 0, 0, NULL, 0);
    if (process_may_pause()) collector_release();
}

void children_spawned(int pid, struct program_name name, char *const arguments[]) {
    announce(CHANNEL_SPAWNED, pid, name, arguments);
}

void children_reaped(int pid, int status) {
    if (pid > 0 && WIFSIGNALED(status)) channel_send(CHANNEL_CHILD_KILLED, pid, WTERMSIG(status), NULL, 0);
}
