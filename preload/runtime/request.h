// Serves `leaksweep check`, in the handler of CHECK_SIGNAL. The process pauses only for the snapshot.
#pragma once

#include <signal.h>

void request_serve(const siginfo_t *request, const ucontext_t *context);

// With the pause lock held: ends a snapshot that is still at work.
void request_cancel(void);
// In a forked child.
void request_forget(void);
