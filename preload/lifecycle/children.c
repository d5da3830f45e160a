#include "lifecycle/children.h"

#include "base/text.h"
#include "check/check.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "lifecycle/environment.h"
#include "os/scratch.h"
#include "os/syscall.h"
#include "process/process.h"
#include "procfs/self.h"
#include "report/board_file.h"
#include "report/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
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

// Shells try to exec in each directory in turn, so a file that cannot be run is not announced.
static struct announcement announce(enum channel_kind kind, int pid, struct program_name name,
                                    char *const arguments[]) {
    _Static_assert(SCRATCH_BYTES >= COMMAND_BYTES_MAX + PATH_MAX, "a command and a path fit");
    struct announcement announcement = {0};
    if (!channel_is_open() || !name.path) return announcement;
    char *command = scratch_take();
    if (command && name.directory != AT_FDCWD && *name.path != '/') {
        self_path_through_descriptor(name.directory, name.path, command + COMMAND_BYTES_MAX);
        name.path = command + COMMAND_BYTES_MAX;
    }
    announcement.made = !command || resolve(name.path, name.search, command) || kind == CHANNEL_EXPECTED;
    size_t size = command && announcement.made ? command_pack(command, command, arguments) : 0;
    if (kind == CHANNEL_EXPECTED)
        announcement.ticket = channel_expect(pid, command, size);
    else if (announcement.made)
        channel_send((struct channel_message){kind, .size = (int32_t)size}, command);
    scratch_give_back(command);
    return announcement;
}

static void follow_up(struct announcement announcement, struct channel_message message) {
    message.ticket = announcement.ticket;
    if (announcement.made) channel_send(message, NULL);
}

// A launcher that runs under ours gives its command its own address.
static bool is_command_of_nested_launcher(char *const environment[]) {
    const char *address = environment_find(environment, CHANNEL_VARIABLE);
    return address && strcmp(address, channel_address()) != 0 &&
           board_file_owner(address) == SYSCALL(getppid);
}

struct announcement children_before_exec(struct program_name name, char *const arguments[],
                                         char *const environment[]) {
    if (process_may_pause()) {
        // The new program would find our helpers among its children.
        collector_hold(true);
        pause_lock();
        request_cancel();
        pause_unlock();
        check_before_exec();
    }
    struct announcement announcement =
        !process_is_ours()
            ? announce(CHANNEL_EXPECTED, (int)SYSCALL(getpid), name, arguments)
            : announce(is_command_of_nested_launcher(environment) ? CHANNEL_HANDED_OVER : CHANNEL_EXECUTING,
                       0, name, arguments);
    request_signal_before_exec();
    return announcement;
}

void children_exec_failed(struct announcement announcement) {
    request_signal_after_failed_exec();
    children_not_spawned(announcement);
    if (process_may_pause()) collector_release();
}

struct announcement children_expect(struct program_name name, char *const arguments[]) {
    return announce(CHANNEL_EXPECTED, 0, name, arguments);
}

struct announcement children_expect_shell(const char *command) {
    const char *arguments[] = {"sh", "-c", command ? command : "exit 0", NULL};
    return children_expect((struct program_name){_PATH_BSHELL, false, AT_FDCWD}, (char *const *)arguments);
}

void children_spawned(struct announcement announcement, int pid) {
    follow_up(announcement, (struct channel_message){.kind = CHANNEL_SPAWNED, .pid = pid});
}

void children_not_spawned(struct announcement announcement) {
    follow_up(announcement, (struct channel_message){.kind = CHANNEL_EXEC_FAILED});
}

void children_shell_ended(struct announcement announcement, int status) {
    follow_up(announcement, (struct channel_message){CHANNEL_REAPED, .other = (unsigned)status});
}

void children_reaped(int pid, int status) {
    if (WIFEXITED(status) || WIFSIGNALED(status))
        channel_send((struct channel_message){CHANNEL_REAPED, .detail = pid, .other = (unsigned)status},
                     NULL);
}
