// What syscall() shares with the wrappers of libc's blocking functions.
#pragma once

#include "arch_frame.h"
#include "libc/next.h"

// Calls the next definition with the frame's arguments, while the thread is parked in that system call.
long blocking_call(struct call_frame *frame, struct next *next, long number, long first_argument);

// The same for rt_sigtimedwait, where `set` is the argument that has the signals.
long blocking_wait_for_signals(struct call_frame *frame, struct next *next, long *set);
