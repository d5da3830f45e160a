#include "safepoint/handlers.h"

#include "libc/glibc.h"
#include "os/critical.h"
#include "os/invariant.h"
#include "os/signal_stack.h"
#include "safepoint/call_repair.h"
#include "safepoint/dispositions.h"
#include "safepoint/park.h"
#include "safepoint/request_signal.h"

SIGNAL_ENTRY(handlers_entry, critical_depth, CRITICAL_SIGNAL, on_program_signal);

static void (*before_dying)(int signal, const ucontext_t *context);

// Go's runtime dies if its handler is not on a stack that the kernel names. It installs all its handlers
// like this, and running any other such handler there does no harm.
static enum handler_stack stack_wanted_by(struct disposition disposition) {
    const unsigned go_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    const uint64_t never_blocked = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) |
                                   SIGNAL_BIT(GLIBC_CANCEL_SIGNAL) | SIGNAL_BIT(GLIBC_SETXID_SIGNAL);
    if (disposition.handler == SIGNAL_DEFAULT || !(disposition.flags & SA_ONSTACK))
        return HANDLER_ON_INTERRUPTED_STACK;
    return (disposition.flags & go_flags) == go_flags && (disposition.mask | never_blocked) == EVERY_SIGNAL
               ? HANDLER_ON_KERNELS_STACK
               : HANDLER_ON_SIGNAL_STACK;
}

// Other threads may be stopping the world, so ours is the one signal that stays open.
static void die(const siginfo_t *info, ucontext_t *context) {
    critical_hold_signals(0);
    critical_forget_deferred();
    critical_set_program_mask(critical_all_signals() & ~REQUEST_SIGNAL_BIT);
    critical_leave(CRITICAL_SIGNAL);
    before_dying(info->si_signo, context);
    signal_die_on_return(info, context);
}

// On the handler's stack. The kernel has set the handler's mask, unless signals are held.
static void run_handler(int signal, siginfo_t *info, void *context) {
    INVARIANT(critical_depth >= CRITICAL_SIGNAL);
    struct disposition disposition = dispositions_take(signal);
    if (disposition.handler == SIGNAL_DEFAULT) {
        die(info, context);
        return;
    }
    const stack_t *kernel = &((ucontext_t *)context)->uc_stack;
    bool was_own = signal_stack_is_own(kernel);
    bool lend = signal_stack_needs_loan(kernel, stack_wanted_by(disposition));
    if (lend) critical_hold_signals(0);
    if (critical_holds_signals && critical_depth == CRITICAL_SIGNAL)
        critical_set_program_mask(critical_program_mask() | disposition.mask |
                                  (lend ? REQUEST_SIGNAL_BIT : 0) |
                                  (disposition.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal)));
    signal_stack_begin_handler(context, lend);
    critical_leave(CRITICAL_SIGNAL);
    disposition.handler(signal, info, context);
    signal_stack_end_handler(context, was_own, lend);
    // What the signal did to a call is to stand, even if ours comes next and finds the same registers.
    call_disown(context);
}

// The kernel put the frame on our signal stack if the handler asked for the program's, or if this frame was
// made for our own signal.
static void run_in_frame(siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    struct disposition disposition = dispositions_get(signal);
    park_interrupt(context);
    if (call_mark_of(context))
        call_repair_before_handler(context, signal_get_action(signal).flags & SA_RESTART);
    const stack_t *kernel = &context->uc_stack;
    uintptr_t sp = context_sp(context);
    struct range stack = signal_stack_choose(kernel, sp, stack_wanted_by(disposition));
    if (range_is_empty(stack) && disposition.handler != SIGNAL_DEFAULT &&
        signal_stack_contains(kernel, (uintptr_t)context) && !signal_stack_contains(kernel, sp))
        signal_frame_move(info, context, sp - RED_ZONE_BYTES, run_handler);
    if (!range_is_empty(stack) && !range_contains(stack, (uintptr_t)context)) {
        if (signal_frame_start(context, stack.end) <= stack.start) signal_die_of(SIGSEGV);
        signal_frame_move(info, context, stack.end, run_handler);
    }
    run_handler(signal, info, context);
}

void handlers_run_deferred(siginfo_t *info, ucontext_t *context, uint64_t mask) {
    *info = *critical_take_deferred();
    critical_set_program_mask(mask);
    run_in_frame(info, context);
}

// A handler that is run without the kernel can find our signal stack and the program's, but no foreign one.
static bool can_run_later(int signal, const ucontext_t *context) {
    return !(dispositions_get(signal).flags & SA_ONSTACK) || signal_stack_is_own(&context->uc_stack);
}

__attribute__((used)) static void on_program_signal(int signal, siginfo_t *info, void *context) {
    struct resumption *resumption = resumption_in(context);
    if (resumption && critical_can_keep() && critical_defer(info, context, true))
        resumption_interrupt(resumption, NULL);
    bool too_early = critical_depth != CRITICAL_SIGNAL || handlers_is_entering(context);
    if (too_early && !(SIGNAL_BIT(signal) & SYNCHRONOUS_SIGNALS) &&
        critical_defer(info, context, can_run_later(signal, context))) {
        critical_depth -= CRITICAL_SIGNAL; // not critical_leave(): what was interrupted is to deliver it
        return;
    }
    run_in_frame(info, context);
}

bool handlers_is_entering(const ucontext_t *context) {
    return range_contains(SIGNAL_ENTRY_CODE(handlers_entry), context_pc(context));
}

// The handler gets the context of this very place, and may return to it through setcontext.
static void run_without_frame(void *deferred) {
    siginfo_t info = *(const siginfo_t *)deferred;
    ucontext_t context = {0};
    volatile bool has_run = false;
    getcontext(&context);
    if (has_run) return;
    has_run = true;
    context.uc_stack = signal_stack_own();
    *signal_set_word(&context.uc_sigmask) = critical_program_mask();
    run_handler(info.si_signo, &info, &context);
    signal_mask_set(*signal_set_word(&context.uc_sigmask));
}

static void deliver_at_end_of_section(void) {
    siginfo_t *info = (siginfo_t *)critical_take_deferred();
    stack_t own = signal_stack_own();
    struct range stack =
        signal_stack_choose(&own, stack_pointer(), stack_wanted_by(dispositions_get(info->si_signo)));
    if (range_is_empty(stack))
        run_without_frame(info);
    else
        call_on_stack(stack.end, run_without_frame, info);
}

void handlers_start(void (*check_before_dying)(int signal, const ucontext_t *context)) {
    before_dying = check_before_dying;
    critical_deliver_through(deliver_at_end_of_section);
    dispositions_start(handlers_entry);
}
