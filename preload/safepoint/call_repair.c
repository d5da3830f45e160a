#include "safepoint/call_repair.h"

#include "os/clock.h"
#include "os/critical.h"
#include "os/syscall.h"
#include "safepoint/transfer.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

// The result has overwritten the number, so that has to come from elsewhere. A thread may enter its call
// between the sender's look at /proc and the signal; most often it is in a loop, and we have met it before.
static long find_number(const struct interrupted_call *call, struct check_hint hint, struct call_note *note) {
    uint64_t place = check_hint_place(context_pc(call->context), context_sp(call->context), call->arguments);
    long number = hint.place == place && hint.first_argument == call->arguments[0]
                      ? hint.number
                      : call_number(call->context);
    if (!note) return number;
    place ^= (uint64_t)call->arguments[0] << 48;
    if (number == CALL_UNKNOWN && call_note_covers(note, context_sp(call->context))) number = note->number;
    if (number == CALL_UNKNOWN && note->last_place == place) number = note->last_number;
    note->last_place = place;
    return note->last_number = number;
}

// The result has overwritten the first argument. A loop may give each call another, so nothing is remembered,
// and the sender's look comes last. Without it, the call counts as unknown.
static long find_first_argument(struct interrupted_call *call, struct check_hint hint,
                                const struct call_note *note) {
    long number = call_number(call->context);
    uintptr_t sp = context_sp(call->context);
    if (note && call_note_covers(note, sp) && note->number == number && note->first_argument != CALL_UNKNOWN)
        call->arguments[0] = note->first_argument;
    else if (call->arguments[0] == CALL_UNKNOWN && hint.number == number &&
             hint.place == check_hint_place(context_pc(call->context), sp, call->arguments))
        call->arguments[0] = hint.first_argument;
    return call->arguments[0] == CALL_UNKNOWN ? CALL_UNKNOWN : number;
}

void call_repair_identify(struct interrupted_call *call, ucontext_t *context, struct check_hint hint,
                          struct call_note *note) {
    *call = (struct interrupted_call){context, call_position_of(context), CALL_UNKNOWN,
                                      .mask = *signal_set_word(&context->uc_sigmask)};
    if (call->position == CALL_RETURNED && call_result(context) <= 0 && call_result(context) != -EINTR)
        call->position = CALL_OUTSIDE;
    if (call->position == CALL_OUTSIDE) return;
    call_arguments(context, call->arguments);
    if (call->position == CALL_REWOUND) {
        call->number = call_number(context);
        return;
    }
    call->number = call_loses_number ? find_number(call, hint, note) : find_first_argument(call, hint, note);
    call->began = clock_now();
    if (note && call_note_covers(note, context_sp(context)) && note->number == call->number)
        call->began = note->began;
    const uint64_t *mask =
        call_result(context) == -EINTR ? system_call_mask(call->number, call->arguments) : NULL;
    if (mask) call->mask = *mask;
}

// A thread that was just about to make a call looks like one whose call was rewound, if it made the same
// call last. It must not get EINTR from a call that never waits.
static bool can_be_interrupted(const struct interrupted_call *call) {
    struct system_call kind = system_call_describe(call->number, call->arguments);
    struct stat status = {0};
    bool on_descriptor = kind.timeout == TIMEOUT_TO_RECEIVE || kind.timeout == TIMEOUT_TO_SEND;
    return kind.waits &&
           !(on_descriptor && SYSCALL(fstat, call->arguments[0], &status) == 0 && S_ISREG(status.st_mode));
}

static void make_again(const struct interrupted_call *call, enum call_mark mark) {
    call_rewind(call->context, call->number, call->arguments[0], mark);
    if (resumption_is_preempted(call->mask, mark == CALL_ENDED_BY_ANY_HANDLER)) call_interrupt(call->context);
}

// What has gone through so far may have begun the time-out again.
static void follow_socket(struct resumption *resumption, const struct interrupted_call *call, long fd,
                          bool sends) {
    struct timeval span = {0};
    socklen_t size = sizeof span;
    SYSCALL(getsockopt, fd, SOL_SOCKET, sends ? SO_SNDTIMEO : SO_RCVTIMEO, &span, &size);
    if (!span.tv_sec && !span.tv_usec) return;
    resumption->socket = (struct pollfd){(int)fd, sends ? POLLOUT : POLLIN, 0};
    resumption->socket_timeout_ns =
        (uint64_t)MIN(span.tv_sec, INT32_MAX) * SECOND + (uint64_t)span.tv_usec * 1000;
    resumption->deadline =
        (call_result(call->context) > 0 ? clock_now() : call->began) + resumption->socket_timeout_ns;
}

static void set_deadline(struct resumption *resumption, const struct interrupted_call *call) {
    struct system_call kind = resumption->kind;
    long given = kind.timeout_argument ? call->arguments[kind.timeout_argument - 1] : 0;
    if (kind.timeout == TIMEOUT_TO_RECEIVE || kind.timeout == TIMEOUT_TO_SEND) {
        follow_socket(resumption, call, call->arguments[0], kind.timeout == TIMEOUT_TO_SEND);
    } else if (call->number == SYS_splice) {
        follow_socket(resumption, call, call->arguments[0], false);
        follow_socket(resumption, call, call->arguments[2], true);
    } else if (kind.timeout == TIMEOUT_MILLISECONDS) {
        resumption->deadline = call->began + (uint64_t)(int)given * MILLISECOND;
    } else if (kind.timeout == TIMEOUT_TIMESPEC && given) {
        const struct timespec *span = (const struct timespec *)given;
        if (span->tv_sec < INT32_MAX) resumption->deadline = call->began + clock_to_ns(*span);
    }
}

static void finish_returned(const struct interrupted_call *call, request_server *serve, void *argument) {
    long result = call_result(call->context);
    struct resumption resumption = {.call = {.number = call->number, .mask = call->mask},
                                    .kind = system_call_describe(call->number, call->arguments),
                                    .is_cancellable = call_is_at_cancellation_point(call->context),
                                    .serve = serve,
                                    .argument = argument};
    memcpy(resumption.call.arguments, call->arguments, sizeof call->arguments);
    if (result == -EINTR || resumption.kind.data != DATA_NONE) set_deadline(&resumption, call);
    if (result > 0) {
        call_finish(call->context, transfer_finish(&resumption, result));
    } else if (call->number == CALL_UNKNOWN || resumption.kind.timeout == TIMEOUT_REMEMBERED) {
        // If the kernel remembers nothing of an unknown call, this gives EINTR again.
        resumption.call.number = SYS_restart_syscall;
        call_finish(call->context, resumption_make(&resumption));
    } else if (system_call_mask(call->number, call->arguments)) {
        // No signal may come before the call has set its own mask.
        resumption.call.mask |= critical_all_signals();
        call_finish(call->context, resumption_make(&resumption));
    } else if (resumption.deadline) {
        call_finish(call->context, resumption_make(&resumption));
    } else if (call->number != SYS_close) { // which has closed the descriptor all the same
        make_again(call, CALL_ENDED_BY_ANY_HANDLER);
    }
}

void call_repair_finish(const struct interrupted_call *call, request_server *serve, void *argument) {
    if (call->position == CALL_RETURNED) finish_returned(call, serve, argument);
    if (call->position == CALL_REWOUND && can_be_interrupted(call))
        make_again(call, CALL_ENDED_UNLESS_RESTARTING);
}

void call_repair_yield(const struct interrupted_call *call) {
    if (call->position == CALL_REWOUND && can_be_interrupted(call))
        call_rewind(call->context, call->number, call->arguments[0], CALL_ENDED_UNLESS_RESTARTING);
}

void call_repair_before_handler(ucontext_t *context, bool restarts) {
    enum call_mark mark = call_mark_of(context);
    if (mark == CALL_ENDED_BY_ANY_HANDLER || (mark == CALL_ENDED_UNLESS_RESTARTING && !restarts))
        call_interrupt(context);
}
