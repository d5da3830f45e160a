#include "cli/scan.h"

#include "cli/proc_proxy.h"
#include "cli/procfs.h"
#include "cli/program.h"
#include "cli/requests.h"
#include "cli/sockets.h"
#include "format/request.h"
#include "read/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBER_DIGITS = 16, REPEAT_MS = 100, QUESTION_PATIENCE_SECONDS = 20, LONGEST_SCAN_SECONDS = 1800 };

struct target {
    pid_t pid;
    pid_t thread; // the last one that was asked
    struct task_status status;
    uint64_t number;
    bool was_refused_proc;     // it could not read /proc, and neither could we
    bool is_vouched_for;       // the user says that it has the library
    enum leaks_outcome excuse; // if the scan fails
};

bool scan_parse_pid(const char *text, pid_t *pid, GError **error) {
    g_autofree char *digits = g_strstrip(g_strdup(text));
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(digits, 10, 1, INT_MAX, &number, NULL))
        return failure_set(error, "'%s' is not a process id", text);
    *pid = (pid_t)number;
    return true;
}

bool scan_is_alive(pid_t pid) {
    return procfs_is_alive(pid);
}

// The signal would kill, or at least interrupt, a process in which the library does not wait for it.
static bool verify_library(struct target *target, GError **error) {
    pid_t pid = target->pid;
    target->excuse = LEAKS_KILLED;
    if (!procfs_is_alive(pid) || !procfs_status(pid, &target->status))
        return failure_set(error, "there is no process %d", pid);
    target->excuse = LEAKS_SETUID;
    if (geteuid() != 0 && geteuid() != target->status.effective_uid && geteuid() != target->status.real_uid)
        return failure_set(error, "only its own user or root may check process %d", pid);
    target->thread = requests_choose_thread(pid, target->thread);
    enum presence presence = requests_find_library(&target->status, target->thread);
    bool is_unknown = presence != LIBRARY_ABSENT && !target->status.shows_signals;
    if (is_unknown && !target->is_vouched_for)
        return failure_set(
            error,
            "this kernel does not show whether process %d takes requests, and one would kill it "
            "if not; if it has started with the library and has no malloc of its own, add --force",
            pid);
    bool takes_requests = is_unknown || requests_are_caught(&target->status);
    if (presence == LIBRARY_HIDDEN && takes_requests && !target->is_vouched_for)
        return failure_set(error,
                           "cannot see whether process %d has the library, which takes CAP_SYS_PTRACE; "
                           "if you know that it has, add --force",
                           pid);
    if (presence != LIBRARY_ABSENT && takes_requests) return true;

    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    target->excuse = program_obstacle(executable);
    if (presence == LIBRARY_LOADED)
        return failure_set(error,
                           "process %d has the library, but takes no requests: it may bring its own malloc, "
                           "or be starting up",
                           pid);
    return failure_set(error,
                       "process %d was not started with the library: start it with 'leaksweep run', "
                       "or with LD_PRELOAD=libleaksweep.so",
                       pid);
}

// An abstract name belongs to a network namespace. The socket stays in the one in which it was made.
static int listen_beside(const struct target *target, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/ns/net", target->pid, target->thread);
    int theirs = open(path, O_RDONLY | O_CLOEXEC);
    int ours = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    struct stat a;
    struct stat b;
    bool differs =
        theirs >= 0 && ours >= 0 && fstat(theirs, &a) == 0 && fstat(ours, &b) == 0 && a.st_ino != b.st_ino;
    int fd = !differs || setns(theirs, CLONE_NEWNET) == 0 ? socket_listen(name, true) : -1;
    int number = errno;
    if (differs) setns(ours, CLONE_NEWNET);
    if (theirs >= 0) close(theirs);
    if (ours >= 0) close(ours);
    errno = number;
    return fd;
}

static gint64 longest_scan_deadline(void) {
    return g_get_monotonic_time() + (gint64)LONGEST_SCAN_SECONDS * G_USEC_PER_SEC;
}

// True once the peer says that the file follows. Its user may have other processes, which are told nothing.
static bool answer_questions(struct target *target, int fd, pid_t peer) {
    struct timeval patience = {.tv_sec = QUESTION_PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct proc_proxy *proxy = proc_proxy_new();
    bool file_follows = false;
    gint64 deadline = longest_scan_deadline();
    struct check_question question;
    while (g_get_monotonic_time() < deadline && socket_read(fd, &question, sizeof question)) {
        file_follows = !*question.path;
        if (file_follows || peer != target->pid) break;
        struct {
            int32_t size;
            char bytes[CHANNEL_PAYLOAD_MAX];
        } answer;
        answer.size = proc_proxy_read_for(proxy, peer, &question, answer.bytes);
        target->was_refused_proc |= answer.size == -EACCES;
        if (send(fd, &answer, sizeof answer.size + (size_t)MAX(answer.size, 0), MSG_NOSIGNAL) < 0) break;
    }
    proc_proxy_free(proxy);
    return file_follows;
}

// The name is public once it is bound, so anyone may connect.
static int accept_target(struct target *target, int listener) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0) return -1;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        (peer.uid == target->status.effective_uid || peer.uid == target->status.real_uid) &&
        answer_questions(target, fd, peer.pid))
        return fd;
    close(fd);
    return -1;
}

static int await_connection(struct target *target, int listener, const struct options *options,
                            GError **error) {
    gint64 deadline = g_get_monotonic_time() + (gint64)options->timeout_ms * 1000;
    while (true) {
        // Requests queue up in a process that is stopped.
        bool is_stopped = target->status.state == 'T';
        enum check_request request = options->graph ? CHECK_SCAN_WITH_GRAPH : CHECK_SCAN;
        int refusal =
            is_stopped || requests_send(target->pid, target->thread, request, target->number) ? 0 : errno;
        if (refusal == EPERM) {
            failure_from_errno(error, "cannot signal process %d", target->pid);
            return -1;
        }
        poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, REPEAT_MS);
        int fd = accept_target(target, listener);
        if (fd >= 0) return fd;
        if (!verify_library(target, error)) return -1; // it may have ended, or run another program
        if (g_get_monotonic_time() < deadline) continue;
        target->excuse = LEAKS_STILL_RUNNING;
        if (refusal == EAGAIN)
            failure_set(error,
                        "process %d may queue no more signals, so it cannot be asked: raise its 'ulimit -i'",
                        target->pid);
        else
            failure_set(error, "process %d %s (--timeout waits longer)", target->pid,
                        is_stopped ? "is stopped" : "did not answer");
        return -1;
    }
}

static GBytes *receive_file(int fd) {
    GString *received = g_string_new(NULL);
    struct pollfd source = {.fd = fd, .events = POLLIN};
    gint64 deadline = longest_scan_deadline();
    while (!socket_receive(fd, received, SIZE_MAX) && g_get_monotonic_time() < deadline) {
        progress_show("Scanning", 0, 0);
        poll(&source, 1, REPEAT_MS);
    }
    return g_string_free_to_bytes(received);
}

static bool fetch_scan(struct recording *recording, struct target *target, const struct options *options,
                       GError **error) {
    target->excuse = LEAKS_STILL_RUNNING;
    g_autofree char *digits = socket_secret(NUMBER_DIGITS);
    if (digits[0] == '0') digits[0] = '1'; // so that it reads the same with or without padding
    g_autofree char *name = g_strconcat(CHECK_SOCKET_PREFIX, digits, NULL);
    target->number = g_ascii_strtoull(digits, NULL, 16);
    int listener = listen_beside(target, name);
    if (listener < 0)
        return failure_from_errno(error, "cannot listen in the network namespace of process %d", target->pid);
    int fd = await_connection(target, listener, options, error);
    close(listener);
    if (fd < 0) return false;

    g_autoptr(GBytes) file = receive_file(fd);
    close(fd);
    target->thread = 0;
    if (verify_library(target, NULL)) requests_send(target->pid, target->thread, CHECK_DONE, target->number);
    target->excuse = procfs_is_alive(target->pid) ? LEAKS_STILL_RUNNING : LEAKS_KILLED;
    if (g_bytes_get_size(file) == 0)
        return failure_set(error,
                           "the scan of process %d was cut short: the process ended, or ran out of memory",
                           target->pid);
    g_autofree char *description = g_strdup_printf("the scan of process %d", target->pid);
    return recording_add_bytes(recording, file, description, error);
}

static void explain_refusal(const struct target *target, const struct process *process) {
    if (target->was_refused_proc && process->header.outcome == LEAKS_NO_PROC)
        fprintf(stderr, "leaksweep: process %d has no /proc, and reading that for it takes CAP_SYS_PTRACE\n",
                target->pid);
}

static bool scan_one(struct recording *recording, struct symbolizer *symbolizer, struct target *target,
                     const struct options *options, GError **error) {
    target->is_vouched_for = options->force;
    if (!verify_library(target, error)) return false;
    struct process_root *root = process_root_open(target->thread);
    guint first = recording->processes->len;
    bool fetched = fetch_scan(recording, target, options, error);
    for (guint i = first; i < recording->processes->len; i++) {
        if (root) symbolizer_hold_running(symbolizer, recording_process(recording, i), root);
        explain_refusal(target, recording_process(recording, i));
    }
    process_root_unref(root);
    return fetched;
}

// After `leaksweep run ... &`, the shell's $! is the launcher, but the user means its command.
static bool runs_leaksweep(pid_t pid) {
    g_autoptr(GBytes) command = procfs_command(pid);
    return g_str_has_suffix(g_bytes_get_data(command, NULL), "/bin/leaksweep");
}

bool scan_process(struct recording *recording, struct symbolizer *symbolizer, pid_t pid,
                  const struct options *options, GError **error) {
    struct task_status status;
    if (procfs_status(pid, &status)) pid = status.process; // top shows threads' ids too
    // Before the scan, which makes a process of its own.
    bool is_launcher = runs_leaksweep(pid);
    g_autoptr(GArray) descendants = options->children || is_launcher ? procfs_descendants(pid) : NULL;
    if (is_launcher && descendants->len > 0) {
        pid = g_array_index(descendants, pid_t, 0);
        g_array_remove_index(descendants, 0);
    }
    if (!scan_one(recording, symbolizer, &(struct target){.pid = pid}, options, error)) return false;

    for (guint i = 0; options->children && i < descendants->len; i++) {
        struct target target = {.pid = g_array_index(descendants, pid_t, i)};
        if (target.pid == getpid() || scan_one(recording, symbolizer, &target, options, NULL)) continue;
        if (target.excuse == LEAKS_KILLED) continue; // it has ended since it was listed
        struct leaks_process header = {.pid = (uint32_t)target.pid,
                                       .parent_pid = (uint32_t)target.status.parent,
                                       .outcome = target.excuse,
                                       .time_ns = (uint64_t)g_get_real_time() * 1000};
        g_autoptr(GBytes) command = procfs_command(target.pid);
        recording_add_unchecked(recording, header, command);
    }
    progress_clear();
    return true;
}
