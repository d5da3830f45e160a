// Keeps the library whole across fork, and makes the child a process with a report of its own.
#pragma once

// To be called before any handler of the program's is registered, so that those may allocate.
void forking_start(void);

// For ways to fork that run no handlers.
void forking_prepare(void);
void forking_resume_parent(void);
void forking_resume_child(void);

// A parent that is about to send SIGKILL to its own forked copy has it make its last check first.
void forking_check_before_kill(int pid);
