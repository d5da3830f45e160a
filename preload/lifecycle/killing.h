// SIGKILL leaves a process no time for its last check. So the sender has the check made first.
#pragma once

#include "arch_frame.h"

// Sees a system call before it is made.
void killing_watch_call(const struct call_frame *frame, long number, const long *arguments);
