// Serves `leaksweep check`, in the handler of the request signal. The process pauses only for the snapshot.
#pragma once

#include "safepoint/request_signal.h"

request_handler request_serve;

// With the pause lock held: ends a snapshot that is still at work.
void request_cancel(void);
// In a forked child.
void request_forget(void);
