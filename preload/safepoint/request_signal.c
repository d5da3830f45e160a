#include "safepoint/request_signal.h"

#include "libc/glibc.h"
#include "os/critical.h"
#include "os/syscall.h"
#include "safepoint/call_repair.h"
#include "safepoint/dispositions.h"
#include "safepoint/handlers.h"

_Static_assert((int)CHECK_SIGNAL == (int)GLIBC_SETXID_SIGNAL, "programs must not be able to block it");

_Atomic bool request_signal_outlasts_threads;

static _Atomic bool started;
static signal_handler *_Atomic libc_handler;
static request_handler *serve_other;

struct visit {
    struct interrupted_call call;
    struct caller caller;
    bool has_own_tls;
};

// A task that was made by a raw clone has no thread-local storage, or its creator's.
static bool has_own_tls(void) {
    return thread_pointer() && (!thread_current || thread_current->tid == SYSCALL(gettid));
}

// If this is true, the CRITICAL_SIGNAL section is still open.
static bool serve(const siginfo_t *request, void *argument) {
    const struct visit *visit = argument;
    struct caller caller = visit->caller;
    bool is_stop = request->si_errno == CHECK_STOP_THREAD;
    if (!visit->has_own_tls) {
        if (is_stop) world_answer_blindly(caller);
        return false;
    }
    critical_enter(CRITICAL_SIGNAL);
    if (is_stop)
        world_answer(caller, visit->call.mask);
    else
        serve_other((enum check_request)request->si_errno, (uintptr_t)request->si_value.sival_ptr, caller);
    if (critical_has_deferred()) return true;
    critical_leave(CRITICAL_SIGNAL);
    return false;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (info->si_code != SI_QUEUE) {
        if (libc_handler) libc_handler(signal, info, context);
        call_disown(context);
        return;
    }
    struct resumption *resumption = resumption_in(context);
    if (resumption) resumption_interrupt(resumption, info);
    struct visit visit = {.has_own_tls = has_own_tls()};
    if (visit.has_own_tls && (critical_depth || handlers_is_entering(context))) {
        critical_defer(info, context, false);
        return;
    }
    struct thread *thread = visit.has_own_tls ? thread_current : NULL;
    call_repair_identify(&visit.call, context, check_hint_of(info), thread ? &thread->call : NULL);
    // A wrapper's frame has all that the program can still use, and fewer stale words than the registers.
    bool in_wrapper =
        thread && visit.call.position != CALL_OUTSIDE && call_note_covers(&thread->call, context_sp(context));
    visit.caller =
        in_wrapper ? (struct caller){.frame = thread->call.frame} : (struct caller){.context = context};
    if (serve(info, &visit))
        call_repair_yield(&visit.call);
    else
        call_repair_finish(&visit.call, serve, &visit);
    if (thread_pointer() && critical_depth == CRITICAL_SIGNAL && critical_has_deferred())
        handlers_run_deferred(info, context, visit.call.mask);
}

void request_signal_install(void) {
    if (!started) return;

    struct signal_action old =
        signal_install(CHECK_SIGNAL, on_signal, SA_RESTART | SA_ONSTACK, critical_all_signals());
    if (old.handler != on_signal && signal_is_caught_by(old.handler)) libc_handler = old.handler;
}

void request_signal_prepare_for_threads(void) {
    if (!started) return;
    request_signal_outlasts_threads = true;
    dispositions_survey();
    request_signal_install();
}

void request_signal_start(request_handler *handler) {
    serve_other = handler;
    started = true;
    request_signal_install();
    signal_mask_unblock(REQUEST_SIGNAL_BIT);
}

const sigset_t *request_signal_leave_out(const sigset_t *set, sigset_t *copy) {
    uint64_t signals = set ? *signal_set_word((sigset_t *)set) : 0;
    if (!(signals & REQUEST_SIGNAL_BIT)) return set;
    *copy = (sigset_t){0};
    *signal_set_word(copy) = signals & ~REQUEST_SIGNAL_BIT;
    return copy;
}

long request_signal_send(int pid, int tid, enum check_request request, struct check_hint hint) {
    siginfo_t info = check_request_info(request, 0, hint);
    return SYSCALL(rt_tgsigqueueinfo, pid, tid, CHECK_SIGNAL, &info);
}

void request_signal_before_exec(void) {
    if (started) signal_mask_block(REQUEST_SIGNAL_BIT);
}

void request_signal_after_failed_exec(void) {
    if (started) signal_mask_unblock(REQUEST_SIGNAL_BIT);
}
