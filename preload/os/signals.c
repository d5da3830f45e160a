#include "os/signals.h"

#include "os/syscall.h"

#include <errno.h>

struct signal_action signal_get_action(int signal) {
    struct signal_action action = {0};
    SYSCALL(rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

void signal_set_action(int signal, const struct signal_action *action) {
    SYSCALL(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

struct signal_action signal_install(int signal, signal_handler *handler, unsigned long flags, uint64_t mask) {
    struct signal_action action = {handler, flags | SA_SIGINFO | ACTION_HAS_RESTORER, signal_frame_return,
                                   mask};
    struct signal_action old = {0};
    SYSCALL(rt_sigaction, signal, &action, &old, sizeof action.mask);
    return old;
}

uint64_t signals_pending(void) {
    uint64_t pending = 0;
    SYSCALL(rt_sigpending, &pending, sizeof pending);
    return pending;
}

bool signal_send_again(const siginfo_t *info) {
    long pid = SYSCALL(getpid);
    long tid = SYSCALL(gettid);
    long result = SYSCALL(rt_tgsigqueueinfo, pid, tid, info->si_signo, info);
    if (result != -EAGAIN) return result == 0;
    // The queue is full. The kernel still delivers a signal that looks as if kill() had sent it.
    siginfo_t plain = *info;
    plain.si_code = SI_USER;
    return SYSCALL(rt_tgsigqueueinfo, pid, tid, plain.si_signo, &plain) == 0;
}
