// leaksweep run COMMAND...
#include "analysis/judge.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/delivery.h"
#include "cli/environment.h"
#include "cli/kill_notice.h"
#include "cli/ledger.h"
#include "cli/mailbox.h"
#include "cli/proc_proxy.h"
#include "cli/procfs.h"

#include <sys/wait.h>
#include <unistd.h>

// How long processes that outlive the command get to end, and how often we look.
enum { GRACE_US = 1000000, GRACE_STEP_US = 20000 };

struct run {
    struct ledger *ledger;
    struct mailbox *mailbox;
    struct proc_proxy *proxy;
    struct child child;
    uint32_t lost_messages;
    GArray *bystanders; // children that we had before the command, such as a shell's process substitution
};

static int on_message(const struct channel_message *message, GBytes *payload, char *answer, void *context) {
    struct run *run = context;
    if (message->kind == CHANNEL_READ) return proc_proxy_read(run->proxy, message, payload, answer);
    if (message->kind == CHANNEL_CONFINING) return proc_proxy_hold(run->proxy, message);
    if (message->kind == CHANNEL_KILLING) return kill_notice_serve(run->ledger, message);
    ledger_record(run->ledger, message, payload);
    return 0;
}

static void take_waiting_mail(struct run *run) {
    mailbox_serve(run->mailbox, -1, 0);
}

static void on_death(pid_t pid, int status, void *context) {
    struct run *run = context;
    take_waiting_mail(run); // its last words come first
    ledger_record(run->ledger,
                  &(struct channel_message){CHANNEL_REAPED, .detail = pid, .other = (unsigned)status}, NULL);
}

static void announce_command(struct run *run, char **arguments) {
    GString *command = g_string_new_len(arguments[0], (gssize)strlen(arguments[0]) + 1);
    for (char **word = arguments; *word; word++)
        g_string_append_len(command, *word, (gssize)strlen(*word) + 1);
    g_autoptr(GBytes) payload = g_string_free_to_bytes(command);
    ledger_record(run->ledger, &(struct channel_message){.kind = CHANNEL_EXPECTED, .pid = run->child.pid},
                  payload);
}

static GArray *find_bystanders(void) {
    siginfo_t info;
    bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    return has_children ? procfs_descendants(getpid()) : g_array_new(false, false, sizeof(pid_t));
}

static bool contains(const GArray *pids, pid_t pid) {
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid) return true;
    return false;
}

// The command's descendants that are alive and have given no result.
static GArray *find_stragglers(struct run *run) {
    GArray *stragglers = g_array_new(false, false, sizeof(pid_t));
    if (!run->child.has_survivors) return stragglers;
    g_autoptr(GArray) all = procfs_descendants(getpid());
    take_waiting_mail(run);
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        struct task_status status;
        if (contains(run->bystanders, pid) || !procfs_status(pid, &status) ||
            ledger_has_result(run->ledger, task_own_pid(&status)))
            continue;
        if (contains(run->bystanders, status.parent))
            g_array_append_val(run->bystanders, pid);
        else
            g_array_append_val(stragglers, pid);
    }
    return stragglers;
}

static void attend(struct run *run, int timeout_ms) {
    mailbox_serve(run->mailbox, run->child.signals, timeout_ms);
    child_attend(&run->child, on_death, run);
}

// Returns whether any is left.
static bool wait_for_stragglers(struct run *run) {
    gint64 deadline = g_get_monotonic_time() + GRACE_US;
    g_autoptr(GArray) stragglers = find_stragglers(run);
    while (stragglers->len > 0 && !run->child.interrupted && g_get_monotonic_time() < deadline) {
        gint64 next_look = g_get_monotonic_time() + GRACE_STEP_US;
        while (run->child.has_survivors && g_get_monotonic_time() < next_look)
            attend(run, GRACE_STEP_US / 1000);
        g_array_unref(stragglers);
        stragglers = find_stragglers(run);
    }
    for (guint i = 0; i < stragglers->len; i++) {
        pid_t pid = g_array_index(stragglers, pid_t, i);
        struct task_status status;
        if (!procfs_status(pid, &status)) continue;
        g_autoptr(GBytes) command = procfs_command(pid);
        ledger_note_running(run->ledger, task_own_pid(&status), status.parent, command);
    }
    take_waiting_mail(run);
    return stragglers->len > 0;
}

// Returns 0 once the command has run, or the status for the failure.
static int supervise(struct run *run, const struct options *options, GError **error) {
    struct environment environment;
    if (!environment_make(&environment, options, mailbox_address(run->mailbox), error))
        return STATUS_OWN_ERROR;
    run->bystanders = find_bystanders();
    int failure = child_start(&run->child, options->operands, environment.variables, error);
    bool has_stragglers = false;
    if (!failure) {
        announce_command(run, options->operands);
        while (!run->child.has_ended) attend(run, -1);
        has_stragglers = wait_for_stragglers(run);
    }
    g_array_unref(run->bystanders);
    environment_clear(&environment, has_stragglers);
    run->lost_messages = mailbox_close(g_steal_pointer(&run->mailbox));
    child_release(&run->child);
    return failure;
}

int command_run(const struct options *options, GError **error) {
    struct judge *judge = delivery_prepare(options, error);
    if (!judge) return STATUS_OWN_ERROR;
    struct symbolizer *symbolizer = delivery_symbolizer(options);
    struct run run = {.ledger = ledger_new(symbolizer), .proxy = proc_proxy_new()};
    run.mailbox = mailbox_open(on_message, &run, error);
    int status = run.mailbox ? supervise(&run, options, error) : STATUS_OWN_ERROR;
    if (run.mailbox) mailbox_close(run.mailbox);
    proc_proxy_free(run.proxy);

    struct recording *recording = ledger_close(run.ledger, run.lost_messages);
    if (status == 0) {
        recording->command = g_strdupv(options->operands);
        recording->run = (struct leaks_run){run.child.status, options->reclaiming};
        status = delivery_conclude(recording, symbolizer, judge, options, stderr, error);
    }
    judge_free(judge);
    symbolizer_free(symbolizer);
    recording_free(recording);
    return status;
}
