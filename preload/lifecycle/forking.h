// Keeps the library whole across fork, and makes the child a process with a report of its own.
#pragma once

#include "arch_frame.h"
#include "prelude/compiler.h"

// Set for a fork after which libc ends the parent, where no wrapper sees it: the parent is checked at once.
extern HIDDEN THREAD_LOCAL const struct call_frame *forking_to_exit;

// To be called before any handler of the program's is registered, so that those may allocate.
void forking_start(void);

// For ways to fork that run no handlers.
void forking_prepare(void);
void forking_resume_parent(void);
void forking_resume_child(void);

// A parent that is about to send SIGKILL to its own forked copy has it make its last check first.
void forking_check_before_kill(int pid);
