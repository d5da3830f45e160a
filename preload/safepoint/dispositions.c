#include "safepoint/dispositions.h"

#include "libc/glibc.h"
#include "os/critical.h"
#include "process/process.h"
#include "safepoint/request_signal.h"

// Where the program leaves these at their default, it is checked before it dies.
#define ENDING_SIGNALS                                                                                       \
    ((SYNCHRONOUS_SIGNALS & ~SIGNAL_BIT(SIGSYS)) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGINT) |                \
     SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGALRM) |                  \
     SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2))

#define IGNORED_BY_DEFAULT                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGCONT))

// Valid where the kernel has the entry.
static struct {
    signal_handler *_Atomic handler;
    _Atomic unsigned flags;
    _Atomic uint64_t mask;
} wanted[NSIG];
static signal_handler *entry;

struct disposition dispositions_get(int signal) {
    return (struct disposition){wanted[signal].handler, wanted[signal].flags, wanted[signal].mask};
}

static void remember(int signal, struct disposition disposition) {
    wanted[signal].flags = disposition.flags;
    wanted[signal].mask = disposition.mask;
    wanted[signal].handler = disposition.handler;
}

// The first process of a namespace does not die of a signal that it leaves at the default.
static bool needs_entry(int signal, signal_handler *handler) {
    if (!entry || handler == SIGNAL_IGNORE || handler == entry || !process_is_ours()) return false;
    return handler != SIGNAL_DEFAULT ||
           (SIGNAL_BIT(signal) & ENDING_SIGNALS && process.pid != 1 && process.phase != PROCESS_SANDBOXED);
}

static unsigned flags_of_entry(signal_handler *handler, unsigned flags) {
    flags = (flags | SA_SIGINFO) & ~SA_RESETHAND;
    return handler == SIGNAL_DEFAULT ? flags | SA_ONSTACK | SA_RESTART : flags;
}

static bool is_ignored(int signal, signal_handler *handler) {
    return signal != GLIBC_CANCEL_SIGNAL && signal != GLIBC_SETXID_SIGNAL &&
           !(SIGNAL_BIT(signal) & SYNCHRONOUS_SIGNALS) &&
           (handler == SIGNAL_IGNORE ||
            (handler == SIGNAL_DEFAULT && SIGNAL_BIT(signal) & IGNORED_BY_DEFAULT));
}

static void note_ignored(int signal, signal_handler *handler) {
    bool was_ignored = !(critical_all_signals() & SIGNAL_BIT(signal));
    if (glibc_is_single_threaded() || was_ignored == is_ignored(signal, handler) || !process_is_ours())
        return;
    critical_set_ignored(~critical_all_signals() ^ SIGNAL_BIT(signal));
    request_signal_install();
}

static void install(int signal, struct signal_action action) {
    if (needs_entry(signal, action.handler)) {
        remember(signal, (struct disposition){action.handler, (unsigned)action.flags, action.mask});
        if (!(action.flags & ACTION_HAS_RESTORER)) action.restorer = signal_frame_return;
        action.flags = flags_of_entry(action.handler, (unsigned)action.flags) | ACTION_HAS_RESTORER;
        action.handler = entry;
    }
    signal_set_action(signal, &action);
}

struct disposition dispositions_take(int signal) {
    struct disposition disposition = dispositions_get(signal);
    if (disposition.flags & SA_RESETHAND && disposition.handler != SIGNAL_DEFAULT) {
        struct signal_action action = signal_get_action(signal);
        action.handler = SIGNAL_DEFAULT;
        action.flags = disposition.flags | (action.flags & ~(unsigned long)SA_SIGINFO);
        install(signal, action);
    }
    return disposition;
}

void dispositions_start(signal_handler *handlers_entry) {
    entry = handlers_entry;
    for (uint64_t signals = ENDING_SIGNALS; signals; signals &= signals - 1) {
        int signal = __builtin_ctzl(signals) + 1;
        install(signal, signal_get_action(signal));
    }
}

void dispositions_restore_defaults(void) {
    for (uint64_t signals = ENDING_SIGNALS; signals; signals &= signals - 1) {
        int signal = __builtin_ctzl(signals) + 1;
        struct signal_action action = signal_get_action(signal);
        if (!entry || action.handler != entry || wanted[signal].handler != SIGNAL_DEFAULT) continue;
        action.handler = SIGNAL_DEFAULT;
        action.flags = wanted[signal].flags;
        signal_set_action(signal, &action);
    }
}

int dispositions_change(sigaction_function *change, int signal, const struct sigaction *action,
                        struct sigaction *old) {
    if (signal < 1 || signal >= NSIG) return change(signal, action, old);
    struct disposition before = dispositions_get(signal);
    struct sigaction ours;
    if (action) note_ignored(signal, action->sa_sigaction);
    if (action && needs_entry(signal, action->sa_sigaction)) {
        ours = *action;
        remember(signal, (struct disposition){ours.sa_sigaction, (unsigned)ours.sa_flags | GLIBC_ACTION_FLAGS,
                                              *signal_set_word(&ours.sa_mask)});
        ours.sa_flags = (int)flags_of_entry(ours.sa_sigaction, (unsigned)ours.sa_flags);
        ours.sa_sigaction = entry;
        action = &ours;
    }
    int result = change(signal, action, old);
    if (result == 0 && old && entry && old->sa_sigaction == entry) {
        // siginterrupt() changes SA_RESTART behind our back.
        int from_kernel = before.handler == SIGNAL_DEFAULT ? 0 : SA_RESTART;
        old->sa_sigaction = before.handler;
        old->sa_flags = ((int)before.flags & ~from_kernel) | (old->sa_flags & from_kernel);
    }
    return result;
}

sighandler_t dispositions_adopt(int signal, sighandler_t old) {
    if (old == SIG_ERR || !entry) return old;
    if ((uintptr_t)old == (uintptr_t)entry) old = (sighandler_t)(uintptr_t)wanted[signal].handler;
    struct signal_action action = signal_get_action(signal);
    note_ignored(signal, action.handler);
    if (needs_entry(signal, action.handler)) install(signal, action);
    return old;
}

bool dispositions_is_foreign(int signal, const struct signal_action *action) {
    return signal != GLIBC_CANCEL_SIGNAL && signal != GLIBC_SETXID_SIGNAL &&
           signal_is_caught_by(action->handler) && action->handler != entry;
}

struct dispositions_survey dispositions_survey(void) {
    struct dispositions_survey survey = {0};
    uint64_t ignored = 0;
    for (int signal = 1; signal < NSIG; signal++) {
        struct signal_action action = signal_get_action(signal);
        if (is_ignored(signal, action.handler)) ignored |= SIGNAL_BIT(signal);
        survey.any_foreign |= dispositions_is_foreign(signal, &action);
        if (entry && action.handler == entry) survey.wrapped |= SIGNAL_BIT(signal);
    }
    critical_set_ignored(ignored);
    return survey;
}
