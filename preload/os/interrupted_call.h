// Undoes what one of our signals did to a system call: no EINTR, no shortened sleep, no short write.
// For signal handlers that run with every signal blocked.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { CALL_UNKNOWN = -1 };

// What is known of the call that a thread is in. The kernel overwrites its number with the result.
struct interrupted_call {
    long number;
    uint64_t began; // clock_now(), or 0 if not known
};

// True of the calls whose time-out the kernel does not count down for us, so that `began` matters.
bool interrupted_call_needs_start(long number);

// The program's registers: those of `context`, unless that is just us, resuming a call for the program.
const ucontext_t *interrupted_call_program_context(const ucontext_t *context);

// The handler's last act. It may block for the rest of the call, and may jump to an outer handler.
void interrupted_call_resume(ucontext_t *context, struct interrupted_call call);

// For the end of one of the program's own handlers: whatever that did to a call is to stand, even if a signal
// of ours comes next and finds the same registers.
void interrupted_call_disown(ucontext_t *context);
