#include "runtime/children.h"

#include "base/file.h"
#include "base/text.h"
#include "cycle/collector.h"
#include "format/options.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "runtime/channel.h"
#include "runtime/process.h"
#include "runtime/request.h"
#include "runtime/sandbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"
// The entries before this one were added.
#define END_OF_ADDITIONS "LEAKSWEEP_ADDED=1"

enum { ADDITIONS_MAX = 5 };

// Copies, since programs write their titles over the originals.
static byte_vector saved;
static const char *library, *preload_entry, *channel_entry, *options_entry;

static size_t save(const char *name, const char *value) {
    size_t start = saved.count;
    size_t size = strlen(name) + strlen(value) + 2;
    if (!VECTOR_RESERVE(&saved, start + size)) return SIZE_MAX;
    text_format(saved.items + start, size, "%s=%s", name, value);
    saved.count += size;
    return start;
}

void children_start(void) {
    if (!channel_is_open()) return;
    const char *options_text = process_variable(OPTIONS_VARIABLE);
    size_t preload = save(PRELOAD_VARIABLE, process_library_path());
    size_t channel = save(CHANNEL_VARIABLE, process_variable(CHANNEL_VARIABLE));
    size_t options = save(OPTIONS_VARIABLE, options_text ? options_text : "");
    if (preload == SIZE_MAX || channel == SIZE_MAX || options == SIZE_MAX) return;
    preload_entry = saved.items + preload;
    channel_entry = saved.items + channel;
    options_entry = saved.items + options;
    library = variable_value(preload_entry, PRELOAD_VARIABLE);
}

void children_hide_additions(void) {
    for (size_t i = 0; environ == process.environment && i < ADDITIONS_MAX && environ[i]; i++)
        if (strcmp(environ[i], END_OF_ADDITIONS) == 0) environ += i + 1;
}

static const char *find(char *const environment[], const char *name) {
    const char *value = NULL;
    for (; environment && *environment; environment++)
        if (variable_value(*environment, name)) value = variable_value(*environment, name);
    return value;
}

// Any copy of the library will do: a nested launcher names its own.
static bool names_library(const char *preload) {
    const char *name = strrchr(library, '/');
    return preload && strstr(preload, name ? name + 1 : library);
}

size_t children_environment_bytes(char *const environment[]) {
    const char *preload = find(environment, PRELOAD_VARIABLE);
    if (!process.sandboxed && (!library || (names_library(preload) && find(environment, CHANNEL_VARIABLE))))
        return 0;
    size_t count = 0;
    while (environment && environment[count]) count++;
    size_t text_bytes = library && preload ? strlen(preload_entry) + strlen(preload) + 2 : 0;
    return (count + ADDITIONS_MAX + 1) * sizeof(char *) + text_bytes;
}

char **children_environment(char *const environment[], void *room) {
    const char *preload = find(environment, PRELOAD_VARIABLE);
    const char **entries = room;
    size_t count = 0;
    if (process.sandboxed) entries[count++] = SANDBOX_VARIABLE "=1";
    if (library && !preload) entries[count++] = preload_entry;
    if (library && !find(environment, CHANNEL_VARIABLE)) {
        entries[count++] = channel_entry;
        if (!find(environment, OPTIONS_VARIABLE)) entries[count++] = options_entry;
    }
    if (count) entries[count++] = END_OF_ADDITIONS;
    size_t replaced = SIZE_MAX;
    for (; environment && *environment; environment++) {
        if (library && preload && variable_value(*environment, PRELOAD_VARIABLE) == preload) replaced = count;
        entries[count++] = *environment;
    }
    entries[count++] = NULL;
    if (library && replaced != SIZE_MAX && !names_library(preload)) {
        char *text = (char *)(entries + count);
        text_format(text, strlen(preload_entry) + strlen(preload) + 2, "%s:%s", preload_entry, preload);
        entries[replaced] = text;
    }
    return (char **)entries;
}

static bool is_executable(const char *path) {
    return SYSCALL(faccessat, AT_FDCWD, path, X_OK) == 0;
}

// Leaves an absolute path where it can, so that the launcher can look at the file.
static bool resolve(const char *name, bool search, char path[PATH_MAX]) {
    const char *directories = getenv("PATH");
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

static NOINLINE bool announce(enum channel_kind kind, int pid, const char *name, bool search,
                              char *const arguments[]) {
    char command[COMMAND_BYTES_MAX];
    if (!channel_is_open() || process.sandboxed || !name) return false;
    // Shells try each directory in turn, and most of those calls fail.
    if (!resolve(name, search, command) && kind == CHANNEL_EXECUTING) return false;
    channel_send(kind, pid, 0, command, command_pack(command, command, arguments));
    return true;
}

static bool may_lock(void) {
    return process.active && !process.sandboxed && process_is_ours() && !lock_any_held();
}

bool children_before_exec(const char *path, bool search, char *const arguments[]) {
    if (may_lock()) {
        // The new program would find our helpers among its children.
        collector_hold(true);
        pause_lock();
        request_cancel();
        pause_unlock();
    }
    // A request that is on its way would kill the new program.
    if (process.active && !process.sandboxed) world_stop_listening();
    return announce(CHANNEL_EXECUTING, 0, path, search, arguments);
}

void children_exec_failed(bool announced) {
    if (announced) channel_send(CHANNEL_EXEC_FAILED, 0, 0, NULL, 0);
    if (process.active && !process.sandboxed) world_keep_listening();
    if (may_lock()) collector_release();
}

void children_spawned(int pid, const char *path, bool search, char *const arguments[]) {
    announce(CHANNEL_SPAWNED, pid, path, search, arguments);
}

void children_reaped(int pid, int status) {
    if (pid > 0 && WIFSIGNALED(status)) channel_send(CHANNEL_CHILD_KILLED, pid, WTERMSIG(status), NULL, 0);
}
