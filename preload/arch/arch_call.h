// What a signal's context shows of a system call, and how to make that call go on. For signal handlers.
#pragma once

#include "arch_context.h"

enum { CALL_UNKNOWN = -1 };

enum call_position {
    CALL_OUTSIDE,
    CALL_RETURNED, // its result has overwritten its number or its first argument, as the architecture has it
    CALL_REWOUND,  // the kernel will make it again when the handler returns
};
enum call_position call_position_of(const ucontext_t *context);

// True if the kernel replaces call instructions with jumps, as gVisor does. A context then shows no call.
// This makes the call getpid.
bool calls_are_rewritten(void);

// Of a call that has returned.
long call_result(const ucontext_t *context);
// Which of the two the result overwrites.
extern HIDDEN const bool call_loses_number;
// The one that was overwritten is read from the code before the call, or else is CALL_UNKNOWN.
long call_number(const ucontext_t *context);
void call_arguments(const ucontext_t *context, long arguments[ARGUMENT_REGISTERS]);
// Since 2.41, glibc acts on a cancellation only at the one instruction that makes all such calls.
bool call_is_at_cancellation_point(const ucontext_t *context);

// Leaves the call as CALL_OUTSIDE, so that a later signal which finds the same registers lets it be.
void call_finish(ucontext_t *context, long result);
void call_disown(ucontext_t *context);
// The thread is about to make a new call, which may have the same registers as one that was finished.
void call_forget(void);

// A call that is to be made again has a mark. So a handler that runs before that can tell that it would have
// interrupted the call.
enum call_mark {
    CALL_UNMARKED,
    CALL_ENDED_UNLESS_RESTARTING, // by a handler without SA_RESTART
    CALL_ENDED_BY_ANY_HANDLER,
};
void call_rewind(ucontext_t *context, long number, long first_argument, enum call_mark mark);
enum call_mark call_mark_of(const ucontext_t *context);
// For a marked call.
void call_interrupt(ucontext_t *context);

// A call that a handler makes in the program's stead. The assembly knows the layout.
struct resumed_call {
    long number, arguments[ARGUMENT_REGISTERS];
    uint64_t mask; // the signals that are blocked meanwhile
    long result;   // left as it is until the call returns
    uint64_t blocked_after;
};

// Sets the mask, makes the call, and blocks signals again.
void call_resume(struct resumed_call *call);
// The call, with its result if it has one, if the signal came inside call_resume(). Otherwise NULL.
struct resumed_call *call_resumed_in(const ucontext_t *context);
// For that alone: the call, from the register that has it.
struct resumed_call *call_resumed_by(const ucontext_t *context);
