// Undoes what our signal did to a system call: no EINTR, no shortened or lengthened wait, no short transfer.
// For the handler of that signal, which runs with every signal blocked.
#pragma once

#include "format/request.h"
#include "safepoint/resumption.h"
#include "threads/call_note.h"

struct interrupted_call {
    ucontext_t *context;
    enum call_position position;
    long number; // may be CALL_UNKNOWN
    long arguments[ARGUMENT_REGISTERS];
    uint64_t began; // clock_now(), or a little later
    uint64_t mask;  // that the program has while it waits
};

// As soon as the signal has come. `note` is NULL for a thread without a record.
void call_repair_identify(struct interrupted_call *call, ucontext_t *context, struct check_hint hint,
                          struct call_note *note);

// The handler's last act. It may wait for the rest of the call, and has requests that come meanwhile served.
void call_repair_finish(const struct interrupted_call *call, request_server *serve, void *argument);

// Instead of that, if a signal of the program's has come too: leaves the call as that signal would have.
void call_repair_yield(const struct interrupted_call *call);

// Before one of the program's handlers: ends a call that we had meant to be made again.
void call_repair_before_handler(ucontext_t *context, bool restarts);
