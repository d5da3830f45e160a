// Keeps the library whole across fork, and makes the child a process with a report of its own.
#pragma once

#include <sched.h>
#include <stdbool.h>

#include "arch_frame.h"
#include "libc/glibc.h"
#include "prelude/compiler.h"

// To be called before any handler of the program's is registered, so that those may allocate.
void forking_start(void);

// For ways to fork that run no handlers.
void forking_prepare(void);
void forking_resume_parent(void);
void forking_resume_child(void);

// By the flags of clone: the child is a copy that can go on as a forked one does. A parent
// that waits for its child does so with our locks held, which only one without threads can afford.
static inline bool forking_is_done_by(unsigned long flags) {
    return !(flags & (CLONE_VM | CLONE_SETTLS)) && (!(flags & CLONE_VFORK) || glibc_is_single_threaded());
}
