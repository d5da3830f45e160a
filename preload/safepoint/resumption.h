// Makes a system call in the program's stead, from inside the handler of our signal.
//
// That is needed where the program's own instruction cannot simply be run again: the arguments differ, or
// returning from the handler would make the kernel forget how long a sleep has left. A signal that comes
// meanwhile jumps back here, so it is dealt with as if it had interrupted the program itself.
#pragma once

#include "arch_call.h"
#include "safepoint/system_calls.h"

#include <poll.h>

// Deals with one of our requests. True if a signal of the program's was deferred meanwhile.
typedef bool request_server(const siginfo_t *request, void *argument);

struct resumption {
    struct resumed_call call;
    struct system_call kind;
    bool is_cancellable; // by glibc's own test, which our instruction would fail
    request_server *serve;
    void *argument;

    uint64_t socket_timeout_ns; // 0 unless the deadline is a socket's
    struct pollfd socket;       // that one, and what the call waits for
    uint64_t deadline;          // clock_now(), or 0 for none

    // Of the last resumption_make().
    bool was_disturbed; // by one of our requests, so that the result may be short
    bool is_ended;      // by a signal of the program's

    siginfo_t *request;
    void *way_back[5];
};

// Returns the call's result, which is EINTR only if it would have been natively. With every signal blocked.
long resumption_make(struct resumption *resumption);

// True if a handler that is not wrapped is about to run, and would have interrupted the call.
bool resumption_is_preempted(uint64_t mask, bool even_if_restarting);

// For a handler: the resumption that its signal interrupted, or NULL.
struct resumption *resumption_in(const ucontext_t *context);
// Leaves the handler, with every signal blocked. `request` is NULL for a signal that has been deferred.
_Noreturn void resumption_interrupt(struct resumption *resumption, const siginfo_t *request);
