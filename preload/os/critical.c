#include "os/critical.h"

#include "os/invariant.h"
#include "os/syscall.h"

THREAD_LOCAL volatile uint32_t critical_depth;
THREAD_LOCAL volatile bool critical_holds_signals;

static THREAD_LOCAL volatile bool mask_is_ours; // and not merely in the context of a deferred signal
static THREAD_LOCAL volatile uint64_t program_mask;
static THREAD_LOCAL bool admits_faults;
static THREAD_LOCAL struct deferred_signals *deferred;
static void (*deliver_deferred)(void);

static _Atomic uint64_t ignored;

uint64_t critical_all_signals(void) {
    return ~ignored;
}

void critical_set_ignored(uint64_t signals) {
    ignored = signals;
}

static long change_mask(int how, uint64_t mask, uint64_t *old) {
    return SYSCALL(rt_sigprocmask, how, &mask, old, sizeof mask);
}

uint64_t signal_mask_block(uint64_t signals) {
    uint64_t old = 0;
    change_mask(SIG_BLOCK, signals, &old);
    return old;
}

uint64_t signal_mask_unblock(uint64_t signals) {
    uint64_t old = 0;
    change_mask(SIG_UNBLOCK, signals, &old);
    return old;
}

void signal_mask_set(uint64_t mask) {
    change_mask(SIG_SETMASK, mask, NULL);
}

void signal_die_of(int signal) {
    signal_install(signal, SIGNAL_DEFAULT, 0, 0);
    signal_send_again(&(siginfo_t){.si_signo = signal, .si_code = SI_USER});
    signal_mask_unblock(SIGNAL_BIT(signal));
    long pid = SYSCALL(getpid);
    if (pid > 0) SYSCALL(kill, pid, signal);
}

void signal_die_on_return(const siginfo_t *info, ucontext_t *context) {
    signal_install(info->si_signo, SIGNAL_DEFAULT, 0, 0);
    *signal_set_word(&context->uc_sigmask) &= ~SIGNAL_BIT(info->si_signo);
    if (!signal_send_again(info)) signal_die_of(info->si_signo);
}

void critical_adopt(struct deferred_signals *room) {
    room->count = 0;
    if (!critical_has_deferred()) deferred = room;
}

void critical_deliver_through(void (*deliver)(void)) {
    deliver_deferred = deliver;
}

void critical_release_signals(void) {
    if (critical_has_deferred()) {
        critical_enter(CRITICAL_SIGNAL);
        deliver_deferred();
        return;
    }
    mask_is_ours = critical_holds_signals = false;
    signal_mask_set(program_mask);
}

void critical_hold_signals(uint64_t admitted) {
    INVARIANT(critical_depth != 0);
    if (admits_faults) admitted |= FAULT_SIGNALS;
    if (!critical_holds_signals) {
        uint64_t old = signal_mask_block(~ignored);
        // A signal may have been deferred just before, and then `old` is not the program's.
        if (!critical_holds_signals) program_mask = old;
        critical_holds_signals = mask_is_ours = true;
        if (!admitted) return;
    }
    mask_is_ours = true;
    signal_mask_set((~ignored | program_mask) & ~admitted);
}

void critical_admit_faults(bool admit) {
    admits_faults = admit;
    critical_hold_signals(0);
}

uint64_t critical_program_mask(void) {
    INVARIANT(critical_holds_signals);
    return program_mask;
}

void critical_set_program_mask(uint64_t mask) {
    INVARIANT(critical_holds_signals);
    program_mask = mask;
}

bool critical_can_keep(void) {
    return deferred && deferred->count < COUNT_OF(deferred->infos);
}

// Of signals that began one inside the other, the outermost is deferred last, and it has the program's mask.
bool critical_defer(const siginfo_t *info, ucontext_t *context, bool keep) {
    if (change_mask(SIG_BLOCK, ~ignored, NULL) != 0) return false;
    uint64_t *mask = signal_set_word(&context->uc_sigmask);
    if (!mask_is_ours) program_mask = *mask;
    critical_holds_signals = true;
    *mask |= ~(SYNCHRONOUS_SIGNALS | ignored);
    if (keep && critical_can_keep())
        deferred->infos[deferred->count++] = *info;
    else
        signal_send_again(info);
    return true;
}

bool critical_has_deferred(void) {
    return deferred && deferred->count;
}

const siginfo_t *critical_take_deferred(void) {
    INVARIANT(critical_holds_signals);
    return critical_has_deferred() ? &deferred->infos[--deferred->count] : NULL;
}

void critical_forget_deferred(void) {
    if (deferred) deferred->count = 0;
}
