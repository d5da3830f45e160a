// The kernel gives a thread one alternate signal stack, and the program's is no place for our signal: it may
// be tiny, shared or freed, since natively nothing may ever run on it. Nor is the interrupted stack, which
// may be a coroutine's. So the kernel is given a stack of ours for each thread. What the program registers
// is only noted, and its handlers are moved to where the kernel would have put them.
//
// Callable in signal handlers. A stack that was registered by a raw instruction is called foreign, and stays.
#pragma once

#include "os/signals.h"

// With room for a handler that was installed past the wrappers.
enum { SIGNAL_STACK_BYTES = 128 << 10 };

struct signal_stack {
    stack_t program; // as the program last set it
    bool met_foreign;
    _Alignas(64) char memory[SIGNAL_STACK_BYTES];
};

static inline struct range signal_stack_range(const struct signal_stack *stack) {
    return (struct range){(uintptr_t)stack->memory, (uintptr_t)stack->memory + sizeof stack->memory};
}

// Gives it to the calling thread, for the rest of its life.
void signal_stack_adopt(struct signal_stack *stack);

// sigaltstack(), as the program is to see it. Returns 0 or -errno.
long signal_stack_change(const stack_t *wanted, stack_t *old);

// If the thread left the kernel's signal stack now, the next signal could overwrite what lies there.
bool signal_stack_may_be_in_use(void);
// The thread runs on the stack that the program registered, which the kernel does not know.
bool signal_stack_is_on_programs(void);

// ---- For running the program's handlers. `kernel` is what the kernel has, as in a signal's context. ----

stack_t signal_stack_own(void);
bool signal_stack_is_own(const stack_t *kernel);
bool signal_stack_contains(const stack_t *stack, uintptr_t address);

enum handler_stack {
    HANDLER_ON_INTERRUPTED_STACK,
    HANDLER_ON_SIGNAL_STACK,
    // It asks the kernel, by a raw instruction, whether it runs on a signal stack.
    HANDLER_ON_KERNELS_STACK,
};

// The stack on whose top a handler is to begin. It is empty if the handler goes on below `sp`.
struct range signal_stack_choose(const stack_t *kernel, uintptr_t sp, enum handler_stack wanted);

// Around the handler, on the stack that was chosen. In between, the context shows the program's stack.
// For a handler that asks the kernel, the program's stack may have to be lent to it. It runs with every
// signal blocked then, ours too.
bool signal_stack_needs_loan(const stack_t *kernel, enum handler_stack wanted);
void signal_stack_begin_handler(ucontext_t *context, bool lend);
void signal_stack_end_handler(ucontext_t *context, bool was_own, bool lent);
