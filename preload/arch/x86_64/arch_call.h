// What a signal's context shows of a system call, and how to make that call go on. For signal handlers.
#pragma once

#include "arch_call_number.h"
#include "arch_context.h"

enum call_position {
    CALL_OUTSIDE,
    CALL_RETURNED, // its result has overwritten its number
    CALL_REWOUND,  // the kernel will make it again when the handler returns
};
enum call_position call_position_of(const ucontext_t *context);

// Of a call that has returned.
long call_result(const ucontext_t *context);
// Exact for a call that was rewound. Otherwise it is read from the code before the call, or CALL_UNKNOWN.
long call_number(const ucontext_t *context);
void call_arguments(const ucontext_t *context, long arguments[ARGUMENT_REGISTERS]);

// Leaves the call as CALL_OUTSIDE, so that a later signal which finds the same registers lets it be.
void call_finish(ucontext_t *context, long result);
void call_disown(ucontext_t *context);

// A call that is to be made again has a mark in a register that making it overwrites. So a handler that runs
// before that can tell that it would have interrupted the call.
enum call_mark {
    CALL_UNMARKED,
    CALL_ENDED_UNLESS_RESTARTING, // by a handler without SA_RESTART
    CALL_ENDED_BY_ANY_HANDLER,
};
void call_rewind(ucontext_t *context, long number, enum call_mark mark);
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
