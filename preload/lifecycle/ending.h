// Runs the last check after every exit handler and destructor, as if at the place where the exit began.
#pragma once

#include "arch_frame.h"

// To be called before any handler of the program's is registered, since handlers run in reverse order.
void ending_start(void);

// The program's part of this thread is over: what lies below the frame is dead. Returns the status to exit
// with.
int ending_begin(const struct call_frame *frame, int status);

// For _exit. Returns the status to exit with.
int ending_now(const struct call_frame *frame, int status);

// On the main thread, before main().
void ending_watch_for_libc_exit(void);
