// A forked child reports only its own blocks, or each worker would repeat its parent's leaks. But a daemon's
// parent ends at once, and nobody would answer for what the daemon loses of its blocks. So a child that
// detaches takes over all that it can still reach. What is lost by then is the parent's to report.
#pragma once

#include "arch_frame.h"

#include <stdbool.h>

// After daemon().
void inheritance_take_over(const struct call_frame *frame);

// After setsid(). The child may as well be about to exec, so this does nothing where a scan would take long.
void inheritance_after_setsid(const struct call_frame *frame);

// Many daemons fork once more, so the first child after setsid() takes over in turn.
void inheritance_after_fork(bool in_child);
