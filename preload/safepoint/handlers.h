// Runs the program's signal handlers: not before a critical section has ended, not while the world is
// stopped, and otherwise as the kernel would, on the same stack and with the same mask.
#pragma once

#include "arch_context.h"

// `before_dying` is called where a signal that the program left at the default is about to end the process.
void handlers_start(void (*before_dying)(int signal, const ucontext_t *context));

// For the handler of our own signal, in a CRITICAL_SIGNAL section, which this leaves: hands its frame over to
// the signals that were deferred meanwhile. `mask` is the one that they found.
void handlers_run_deferred(siginfo_t *info, ucontext_t *context, uint64_t mask);

// The signal came so soon after one of the program's that no critical section has begun yet.
bool handlers_is_entering(const ucontext_t *context);
