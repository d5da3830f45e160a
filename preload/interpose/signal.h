// What other wrappers share with those of the signal calls.
#pragma once

#include "arch_frame.h"

#include <signal.h>

// sigaltstack(), with its result.
int signal_change_stack(const stack_t *stack, stack_t *old);

// Before a system call that may queue a signal with a value. Any other call is ignored.
void signal_watch_call(long number, const long *arguments);
