// What syscall() shares with the wrappers of the calls that change mappings.
#pragma once

#include "arch_frame.h"

// Before the system call, whose arguments lie in the frame and may be changed. Any other call is ignored.
void memory_watch_call(const struct call_frame *frame, long number, long *arguments);
