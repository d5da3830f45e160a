// What Go's runtime does differently on each architecture.
#pragma once

#include "arch_context.h"
#include "arch_frame.h"
#include "prelude/range.h"

// It ends the process in one small function, runtime.exit, by an instruction of its own. This has a copy of
// its code.
struct range go_exit_code(void);

// Rewrites the function, which must be writable. From then on it calls handler(frame, status) on what is left
// of the goroutine's stack, and exits with what that returns.
void go_redirect_exit(uintptr_t function, frame_handler *handler);

// Go's code keeps this in a register, from Go 1.17 on. One of the two is given.
uintptr_t go_running_goroutine(const ucontext_t *context, const struct call_frame *frame);
