#include "safepoint/resumption.h"

#include "os/clock.h"
#include "os/critical.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "safepoint/dispositions.h"

#include <errno.h>
#include <pthread.h>

struct resumption *resumption_in(const ucontext_t *context) {
    _Static_assert(offsetof(struct resumption, call) == 0, "one address serves for both");
    return (struct resumption *)call_resumed_in(context);
}

void resumption_interrupt(struct resumption *resumption, const siginfo_t *request) {
    // The request lies further down this stack, where the jump leaves it unprotected.
    if (request) *resumption->request = *request;
    resumption->is_ended = !request;
    __builtin_longjmp(resumption->way_back, 1);
}

bool resumption_is_preempted(uint64_t mask, bool even_if_restarting) {
    for (uint64_t pending = signals_pending() & ~mask; pending; pending &= pending - 1) {
        int signal = __builtin_ctzl(pending) + 1;
        struct signal_action action = signal_get_action(signal);
        if (dispositions_is_foreign(signal, &action) && (even_if_restarting || !(action.flags & SA_RESTART)))
            return true;
    }
    return false;
}

// False if a handler jumped back.
static NOINLINE bool call_undisturbed(struct resumption *resumption) {
    if (__builtin_setjmp(resumption->way_back)) return false;
    call_resume(&resumption->call);
    return true;
}

static long attempt(struct resumption *resumption) {
    struct resumed_call *call = &resumption->call;
    siginfo_t request;
    resumption->request = &request;
    resumption->was_disturbed = false;
    call->result = -EINTR;
    call->blocked_after = critical_all_signals();
    if (resumption->is_ended || seccomp_would_kill(call->number, call->arguments) ||
        resumption_is_preempted(call->mask, true))
        return -EINTR;
    int cancellation = 0;
    if (resumption->is_cancellable)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &cancellation); // NOLINT(cert-pos47-c)
    bool is_undisturbed = call_undisturbed(resumption);
    if (resumption->is_cancellable) pthread_setcanceltype(cancellation, NULL);
    if (!is_undisturbed && !resumption->is_ended) {
        resumption->is_ended = resumption->serve(&request, resumption->argument);
        resumption->was_disturbed = !resumption->is_ended;
    }
    resumption->request = NULL;
    return call->result;
}

static uint64_t time_left(const struct resumption *resumption) {
    uint64_t now = clock_now();
    return resumption->deadline > now ? resumption->deadline - now : 0;
}

static long attempt_in_time(struct resumption *resumption) {
    if (!resumption->deadline) return attempt(resumption);
    uint64_t ns = time_left(resumption);
    struct timespec left = clock_from_ns(ns);
    resumption->call.arguments[resumption->kind.timeout_argument - 1] =
        resumption->kind.timeout == TIMEOUT_MILLISECONDS ? (long)((ns + MILLISECOND - 1) / MILLISECOND)
                                                         : (long)&left;
    return attempt(resumption);
}

// A socket's time-out begins again with each call, and belongs to all who share the socket. So the waiting
// is done in ppoll. A Unix socket that is to connect always seems ready, and then waits in the call itself.
static long attempt_on_socket(struct resumption *resumption) {
    struct resumed_call wanted = resumption->call;
    struct timespec left = clock_from_ns(time_left(resumption));
    resumption->call =
        (struct resumed_call){SYS_ppoll, {(long)&resumption->socket, 1, (long)&left}, .mask = wanted.mask};
    long ready = attempt(resumption);
    resumption->call = wanted;
    if (ready == 0) return wanted.number == SYS_connect ? -EINPROGRESS : -EAGAIN;
    if (ready == -EINTR) return ready;
    long result = attempt(resumption);
    if (result > 0) resumption->deadline = clock_now() + resumption->socket_timeout_ns;
    return result == -EINTR && resumption->was_disturbed && !time_left(resumption) ? -EAGAIN : result;
}

long resumption_make(struct resumption *resumption) {
    long result;
    do result = resumption->socket_timeout_ns ? attempt_on_socket(resumption) : attempt_in_time(resumption);
    while (result == -EINTR && resumption->was_disturbed);
    return result;
}
