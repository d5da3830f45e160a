#include "cli/kill_notice.h"

#include "cli/proc_proxy.h"
#include "cli/requests.h"

#include <errno.h>
#include <unistd.h>

static char *namespace_of(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", pid);
    return g_file_read_link(path, NULL);
}

// The killer counts in its own namespace, and others beside that use the same numbers.
static bool is_meant(const struct task_status *task, const struct task_status *killer, pid_t target) {
    size_t level = killer->depth - 1;
    if (task->process == killer->process || task->depth < killer->depth) return false;
    if (target == 0) return task->groups[0] == killer->groups[0];
    if (target > 0 ? task->pids[level] != target : task->groups[level] != -target) return false;
    if (level == 0 || task->depth > killer->depth) return true;
    g_autofree char *ours = namespace_of(killer->process);
    g_autofree char *theirs = namespace_of(task->process);
    return g_strcmp0(ours, theirs) == 0;
}

// True if it is worth waiting for. One that is stopped could not answer, and one is never asked if the kernel
// does not show that it would survive that.
static bool ask(struct ledger *ledger, const struct task_status *task, uint64_t number) {
    pid_t own_pid = task_own_pid(task);
    if (!task->shows_signals || !task_is_living(task) || task->state == 'T' || task->state == 't' ||
        ledger_has_result(ledger, own_pid))
        return false;
    pid_t thread = requests_choose_thread(task->process, 0);
    bool is_expected = ledger_expects_result(ledger, own_pid);
    if (!requests_are_caught(task)) return is_expected;
    enum presence library = requests_find_library(task, thread);
    if (library == LIBRARY_ABSENT || (library == LIBRARY_HIDDEN && !is_expected)) return is_expected;
    return requests_send(task->process, thread, CHECK_BEFORE_KILL, number) || errno == ESRCH;
}

static GArray *find_candidates(const struct task_status *killer, pid_t target) {
    if (target <= 0 || killer->depth > 1) return procfs_descendants(getpid());
    GArray *one = g_array_new(false, false, sizeof target);
    return procfs_descends_from(target, getpid()) ? g_array_append_val(one, target) : one;
}

int kill_notice_serve(struct ledger *ledger, const struct channel_message *question) {
    struct task_status killer;
    // One that hides its memory from us is taken at its word.
    pid_t sender = proc_proxy_find_sender(question);
    if (!sender && procfs_descends_from(question->pid, getpid())) sender = question->pid;
    if (!procfs_status(sender, &killer)) return 0;
    g_autoptr(GArray) candidates = find_candidates(&killer, question->detail);
    int awaited = 0;
    for (guint i = 0; i < candidates->len; i++) {
        struct task_status task;
        awaited += procfs_status(g_array_index(candidates, pid_t, i), &task) &&
                   is_meant(&task, &killer, question->detail) && ask(ledger, &task, question->other);
    }
    return awaited;
}
