#include "os/signal_stack.h"

#include "os/memory.h"
#include "os/syscall.h"

#include <errno.h>

// libc's headers lack the flag.
enum { AUTODISARM = INT32_MIN };
static const stack_t NO_STACK = {.ss_flags = SS_DISABLE};

static THREAD_LOCAL struct signal_stack *own;

static struct range range_of(const stack_t *stack) {
    return (struct range){(uintptr_t)stack->ss_sp, (uintptr_t)stack->ss_sp + stack->ss_size};
}

bool signal_stack_contains(const stack_t *stack, uintptr_t address) {
    return range_contains(range_of(stack), address - 1);
}

stack_t signal_stack_own(void) {
    return own ? (stack_t){.ss_sp = own->memory, .ss_size = sizeof own->memory} : NO_STACK;
}

bool signal_stack_is_own(const stack_t *kernel) {
    return own && kernel->ss_sp == own->memory;
}

static void install_own(void *old) {
    stack_t stack = signal_stack_own();
    SYSCALL(sigaltstack, &stack, old);
}

void signal_stack_adopt(struct signal_stack *stack) {
    const void *previous = signal_stack_own().ss_sp;
    stack_t old = NO_STACK;
    stack->program = NO_STACK;
    stack->met_foreign = false;
    own = stack;
    install_own(&old);
    if (old.ss_size && old.ss_sp != previous) SYSCALL(sigaltstack, &old, NULL);
}

// A stack that disarms itself never counts as in use.
static bool is_in_use(const stack_t *stack, uintptr_t sp) {
    return !(stack->ss_flags & AUTODISARM) && signal_stack_contains(stack, sp);
}

static long note_programs(const stack_t *wanted) {
    int mode = wanted->ss_flags & ~AUTODISARM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < SIGNAL_STACK_BYTES_MIN) return -ENOMEM;
    // A program that asked the kernel itself may hand ours back.
    own->program = mode == SS_DISABLE || signal_stack_is_own(wanted) ? NO_STACK : *wanted;
    own->program.ss_flags = (own->program.ss_size ? 0 : SS_DISABLE) | (wanted->ss_flags & AUTODISARM);
    return 0;
}

static bool is_accessible(const stack_t *stack) {
    return !stack || (memory_is_readable((uintptr_t)stack) && memory_is_readable((uintptr_t)(stack + 1) - 1));
}

long signal_stack_change(const stack_t *wanted, stack_t *old) {
    stack_t kernel;
    if (!own || !is_accessible(wanted) || !is_accessible(old) || SYSCALL(sigaltstack, NULL, &kernel) != 0)
        return SYSCALL(sigaltstack, wanted, old);
    stack_t shown = signal_stack_is_own(&kernel) ? own->program : kernel;
    if (is_in_use(&shown, stack_pointer())) shown.ss_flags |= SS_ONSTACK;
    if (wanted) {
        long result = shown.ss_flags & SS_ONSTACK ? -EPERM : note_programs(wanted);
        if (result != 0) return result;
        if (!signal_stack_is_own(&kernel)) install_own(NULL);
    }
    if (old) *old = shown;
    return 0;
}

bool signal_stack_may_be_in_use(void) {
    return !own || own->met_foreign || range_contains(signal_stack_range(own), stack_pointer());
}

bool signal_stack_is_on_programs(void) {
    return own && signal_stack_contains(&own->program, stack_pointer());
}

// A thread that is on the kernel's stack stays there, or the next signal would take that stack for free.
struct range signal_stack_choose(const stack_t *kernel, uintptr_t sp, enum handler_stack wanted) {
    const stack_t *programs = signal_stack_is_own(kernel) ? &own->program : kernel;
    if (wanted == HANDLER_ON_INTERRUPTED_STACK || is_in_use(kernel, sp) || is_in_use(programs, sp))
        return (struct range){0};
    return range_of(!programs->ss_size && wanted == HANDLER_ON_KERNELS_STACK ? kernel : programs);
}

bool signal_stack_needs_loan(const stack_t *kernel, enum handler_stack wanted) {
    return wanted == HANDLER_ON_KERNELS_STACK && signal_stack_is_own(kernel) && signal_stack_is_on_programs();
}

void signal_stack_begin_handler(ucontext_t *context, bool lend) {
    if (!signal_stack_is_own(&context->uc_stack)) {
        if (own && context->uc_stack.ss_size) own->met_foreign = true;
        return;
    }
    context->uc_stack = own->program;
    if (lend) SYSCALL(sigaltstack, &own->program, NULL);
    if (own->program.ss_flags & AUTODISARM) own->program = NO_STACK;
}

// The kernel installs the context's stack when a handler returns, so the program's is put back likewise.
void signal_stack_end_handler(ucontext_t *context, bool was_own, bool lent) {
    // A stack cannot be replaced by a thread that runs on it.
    if (lent) call_on_stack(signal_stack_range(own).end, install_own, NULL);
    // The thread may have got ours during this very handler.
    if (!own || (!was_own && context->uc_stack.ss_size)) return;
    if (!is_in_use(&own->program, context_sp(context))) note_programs(&context->uc_stack);
    context->uc_stack = signal_stack_own();
}
