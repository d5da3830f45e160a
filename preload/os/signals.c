#include "os/signals.h"

#include "os/syscall.h"

bool signals_are_wrapped;
THREAD_LOCAL volatile bool signals_in_handler;

// Unwinders know a signal frame by these very instructions, as long as no unwind entry covers them or the
// byte before.
void signal_return(void);
__asm__(".pushsection .text\nnop\n.globl signal_return\n.hidden signal_return\n"
        "signal_return: movq $15, %rax; syscall\n.popsection");

static uint64_t change_mask(int how, uint64_t mask) {
    uint64_t old = 0;
    SYSCALL(rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

uint64_t signals_block(uint64_t mask) {
    return change_mask(SIG_BLOCK, mask);
}

uint64_t signals_unblock(uint64_t mask) {
    return change_mask(SIG_UNBLOCK, mask);
}

void signals_set_mask(uint64_t mask) {
    change_mask(SIG_SETMASK, mask);
}

struct signal_action signal_get_action(int signal) {
    struct signal_action action = {0};
    SYSCALL(rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

void signal_set_action(int signal, const struct signal_action *action) {
    SYSCALL(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

struct signal_action signal_install(int signal, signal_handler *handler, unsigned long flags) {
    return signal_install_masking(signal, handler, flags, ~0UL);
}

struct signal_action signal_install_masking(int signal, signal_handler *handler, unsigned long flags,
                                            uint64_t mask) {
    struct signal_action action = {handler, flags | SA_SIGINFO | ACTION_HAS_RESTORER, signal_return, mask};
    struct signal_action old = {0};
    SYSCALL(rt_sigaction, signal, &action, &old, sizeof action.mask);
    return old;
}

void signal_send_again(siginfo_t *info) {
    long pid = SYSCALL(getpid);
    long tid = SYSCALL(gettid);
    SYSCALL(rt_tgsigqueueinfo, pid, tid, info->si_signo, info);
}

long signal_request(int pid, int tid, int signal, int request, uintptr_t value) {
    siginfo_t info = {.si_signo = signal, .si_errno = request, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)value;
    return SYSCALL(rt_tgsigqueueinfo, pid, tid, signal, &info);
}
