// What syscall() shares with the wrappers of libc's blocking functions.
#pragma once

#include "os/registers.h"
#include "runtime/next.h"

// Calls the next definition with the frame's arguments, while the thread is parked in that system call.
long blocking_call(struct call_frame *frame, struct next *next, long number);

bool blocking_is_system_call(long number);
