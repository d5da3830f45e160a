#include "runtime/dispositions.h"

#include "format/channel.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "runtime/check.h"
#include "runtime/process.h"
#include "threads/park.h"

#define ENDING_SIGNALS (SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGPIPE))
#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGABRT))

// What the program asked for, where the kernel has a handler of ours.
static struct disposition {
    signal_handler *_Atomic handler;
    int flags;
} dispositions[NSIG];

static void install(int signal, struct signal_action action);

static void die_after_check(int signal, siginfo_t *info, ucontext_t *context) {
    signals_set_mask(~SIGNAL_BIT(CHECK_SIGNAL));
    check_last((struct caller){.context = interrupted_call_program_context(context)}, LEAKS_SIGNALLED,
               signal);
    signal_install(signal, SIGNAL_DEFAULT, 0);
    signal_send_again(info);
    signals_unblock(SIGNAL_BIT(signal));
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (lock_any_held() && !(SIGNAL_BIT(signal) & FAULT_SIGNALS)) {
        lock_defer_signal(signal, info, context);
        return;
    }
    struct thread *thread = thread_current;
    const struct call_frame *frame = thread ? thread->parked_frame : NULL;
    struct interrupted_call call = thread ? thread->parked_call : (struct interrupted_call){0};
    bool was_parked = thread && thread_unpark(thread);

    signal_handler *handler = dispositions[signal].handler;
    if (handler == SIGNAL_DEFAULT) {
        die_after_check(signal, info, context);
    } else {
        if ((unsigned)dispositions[signal].flags & SA_RESETHAND) {
            struct signal_action action = signal_get_action(signal);
            action.handler = SIGNAL_DEFAULT;
            action.flags = (unsigned)dispositions[signal].flags | (action.flags & ~(unsigned long)SA_SIGINFO);
            install(signal, action);
        }
        bool was_in_handler = signals_in_handler;
        signals_in_handler = true;
        handler(signal, info, context);
        signals_in_handler = was_in_handler;
        interrupted_call_disown(context);
    }

    if (was_parked) thread_park(thread, frame, call);
    // The handler may have been parked itself, while the thread was about to be.
    if (thread && !was_parked) {
        thread->parked_frame = frame;
        thread->parked_call = call;
    }
}

// The first process of a namespace does not die of a signal that it leaves at the default.
static bool needs_ours(int signal, signal_handler *handler) {
    if (!process.active || !process_is_ours()) return false;
    if (handler == SIGNAL_DEFAULT) return SIGNAL_BIT(signal) & ENDING_SIGNALS && process.pid != 1;
    return handler != SIGNAL_IGNORE && handler != on_signal;
}

static unsigned long our_flags(signal_handler *handler, unsigned long flags) {
    flags = (flags | SA_SIGINFO) & ~(unsigned long)SA_RESETHAND;
    return handler == SIGNAL_DEFAULT ? flags | SA_ONSTACK | SA_RESTART : flags;
}

static void install(int signal, struct signal_action action) {
    if (!needs_ours(signal, action.handler)) {
        signal_set_action(signal, &action);
        return;
    }
    dispositions[signal].flags = (int)action.flags;
    dispositions[signal].handler = action.handler;
    unsigned long flags = our_flags(action.handler, action.flags);
    if (action.restorer)
        signal_set_action(signal, &(struct signal_action){on_signal, flags, action.restorer, action.mask});
    else
        signal_install_masking(signal, on_signal, flags, action.mask);
}

void dispositions_start(void) {
    for (uint64_t signals = ENDING_SIGNALS; signals; signals &= signals - 1) {
        int signal = __builtin_ctzl(signals) + 1;
        install(signal, signal_get_action(signal));
    }
    signals_are_wrapped = true;
}

int dispositions_change(sigaction_function *change, int signal, const struct sigaction *action,
                        struct sigaction *old) {
    if (signal < 1 || signal >= NSIG) return change(signal, action, old);
    struct disposition before = {dispositions[signal].handler, dispositions[signal].flags};
    struct sigaction ours;
    if (action && needs_ours(signal, action->sa_sigaction)) {
        dispositions[signal].flags = action->sa_flags | ACTION_HAS_RESTORER;
        dispositions[signal].handler = action->sa_sigaction;
        ours = *action;
        ours.sa_sigaction = on_signal;
        ours.sa_flags = (int)our_flags(action->sa_sigaction, (unsigned)action->sa_flags);
        action = &ours;
    }
    int result = change(signal, action, old);
    if (result == 0 && old && old->sa_sigaction == on_signal) {
        // siginterrupt() changes SA_RESTART behind our back.
        int from_kernel = before.handler == SIGNAL_DEFAULT ? 0 : SA_RESTART;
        old->sa_sigaction = before.handler;
        old->sa_flags = (before.flags & ~from_kernel) | (old->sa_flags & from_kernel);
    }
    return result;
}

sighandler_t dispositions_adopt(int signal, sighandler_t old) {
    if (old == SIG_ERR) return old;
    if ((uintptr_t)old == (uintptr_t)on_signal) old = (sighandler_t)(uintptr_t)dispositions[signal].handler;
    struct signal_action action = signal_get_action(signal);
    if (needs_ours(signal, action.handler)) install(signal, action);
    return old;
}
