// A thread that sleeps in a blocking call need not be signalled to stop it. Its wrapper parks it: it leaves
// its registers where a scan finds them, and waits on its way out if the world is stopped.
//
// All changes of a thread's state are here and in park.c:
//
//     RUNNING --park--> PARKED --hold--> HELD --release--> PARKED --unpark--> RUNNING
//     RUNNING --hold--> SIGNALLED --release--> RUNNING
#pragma once

#include "threads/thread.h"

// ---- By the thread itself, outside any critical section ----

// The first argument is that of the system call, or CALL_UNKNOWN.
void park_begin(struct thread *thread, const struct call_frame *frame, long number, long first_argument);
void park_end(struct thread *thread, const struct call_frame *frame);

// Before one of the program's handlers. If the call goes on afterwards, the thread is running all the same.
void park_interrupt(const ucontext_t *context);

// ---- By the thread that stops the world ----

// True if the thread claims to be parked. A foreign handler may have run since, so that must be verified.
bool park_hold(struct thread *thread);
void park_release(struct thread *thread);
