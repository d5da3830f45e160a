// All use of libunwind. Every call is made on the side stack (see guard.h).
//
// A pc is a return address. For an interrupted instruction, pass its address plus one.
#pragma once

#include "arch_rule.h"
#include "stacks/readable.h"
#include "stacks/stacks.h"

// The rule for a pc, without its location.
struct rule unwinder_learn(uintptr_t pc);

// Takes the registers from the signal's frame that lies at frame->sp. False if that cannot be read.
bool unwinder_leave_signal_frame(struct stack_origin *frame, uintptr_t *link, struct readable *readable);

// Walks step by step. `visit` is given each frame, and returns the kind of its rule, or RULE_UNKNOWN to stop.
// `link` is 0 unless the first frame was interrupted.
typedef enum rule_kind unwinder_visitor(void *context, uintptr_t pc, uintptr_t sp);
void unwinder_walk(struct stack_origin frame, uintptr_t link, struct readable *readable,
                   unwinder_visitor *visit, void *context);

// Drops what libunwind has cached about code that may be gone. Needs only the lock.
void unwinder_forget(void);
