// Wrappers that only look at a call's arguments, and then pass it on with no frame of ours left.
#pragma once

#include "arch_frame.h"
#include "libc/next.h"

#include <sys/syscall.h>

// Calls watcher(frame, number, arguments) first. `call` is the system call whose arguments the function has,
// so that syscall() can use the same watcher.
#define WATCH(watcher, function, call)                                                                       \
    DECLARE_NEXT(function);                                                                                  \
    __attribute__((used)) static void *choose_##function(struct call_frame *frame) {                         \
        watcher(frame, SYS_##call, frame->arguments);                                                        \
        return next_function(&next_##function);                                                              \
    }                                                                                                        \
    FRAME_DISPATCH(function, choose_##function)
