#include "cli/requests.h"

#include <sys/syscall.h>
#include <unistd.h>

static bool has_check_signal(uint64_t signals) {
    return signals >> (CHECK_SIGNAL - 1) & 1;
}

pid_t requests_choose_thread(pid_t pid, pid_t last) {
    g_autoptr(GArray) threads = procfs_threads(pid);
    guint start = 0;
    for (guint i = 0; i < threads->len; i++)
        if (g_array_index(threads, pid_t, i) == last) start = i + 1;
    pid_t fallback = pid;
    for (guint i = 0; i < threads->len; i++) {
        pid_t thread = g_array_index(threads, pid_t, (start + i) % threads->len);
        struct task_status status;
        if (!procfs_status(thread, &status) || status.state == 'Z') continue;
        fallback = thread;
        if (!has_check_signal(status.blocked)) break;
    }
    return fallback;
}

static enum presence library_in(pid_t task) {
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", task);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents(path, &maps, NULL, NULL)) return LIBRARY_HIDDEN;
    // As code: a linker or a debugger may have mapped the file too.
    const char *line = "^\\S+ r.xp .*/libleaksweep\\.so";
    return g_regex_match_simple(line, maps, G_REGEX_MULTILINE | G_REGEX_RAW, 0) ? LIBRARY_LOADED
                                                                                : LIBRARY_ABSENT;
}

// Without CAP_SYS_PTRACE, which root lacks in a container, a process that has changed its user is closed to
// us. But a worker that was forked, and has run nothing else since, has what its parent has.
enum presence requests_find_library(const struct task_status *process, pid_t thread) {
    enum presence presence = library_in(thread);
    if (presence == LIBRARY_HIDDEN && procfs_is_plain_fork(process->process) &&
        library_in(process->parent) == LIBRARY_LOADED)
        return LIBRARY_LOADED;
    return presence;
}

bool requests_are_caught(const struct task_status *process) {
    return has_check_signal(process->caught);
}

bool requests_send(pid_t pid, pid_t thread, enum check_request request, uint64_t number) {
    siginfo_t info = check_request_info(request, number, procfs_call_hint(thread));
    info.si_pid = getpid();
    info.si_uid = getuid();
    return syscall(SYS_rt_tgsigqueueinfo, pid, thread, CHECK_SIGNAL, &info) == 0;
}
