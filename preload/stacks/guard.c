#include "stacks/guard.h"

#include "os/lock.h"
#include "os/memory.h"
#include "os/signals.h"
#include "stacks/stacks.h"

#include <errno.h>

// With room for a handler that is not put off: one for faults, or one that was installed past libc.
enum { SIDE_STACK_BYTES = 256 << 10 };

static struct lock lock;
static THREAD_LOCAL bool holding;
static _Atomic uintptr_t side_stack;

void stacks_lock(void) {
    lock_acquire(&lock);
    holding = true;
}

void stacks_unlock(void) {
    holding = false;
    lock_release(&lock);
}

bool guard_enter(void) {
    if (lock_any_held()) return false;
    stacks_lock();
    return true;
}

void guard_leave(void) {
    stacks_unlock();
}

bool guard_begin_reading(void) {
    if (holding) return false;
    stacks_lock();
    return true;
}

void guard_end_reading(bool entered) {
    if (entered) stacks_unlock();
}

HIDDEN void guard_call_on_stack(void *argument, void (*work)(void *), uintptr_t top);
__asm__(".pushsection .text\n"
        ".globl guard_call_on_stack; .hidden guard_call_on_stack; .type guard_call_on_stack, @function\n"
        "guard_call_on_stack: .cfi_startproc\n"
        "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave; .cfi_def_cfa %rsp, 8; .cfi_restore %rbp\n"
        "ret; .cfi_endproc\n"
        ".popsection");

bool guard_is_on_side_stack(void) {
    uintptr_t start = side_stack;
    return start && (uintptr_t)__builtin_frame_address(0) - start < SIDE_STACK_BYTES;
}

bool guard_on_side_stack(void (*work)(void *), void *argument) {
    if (guard_is_on_side_stack()) {
        work(argument);
        return true;
    }
    if (!side_stack) side_stack = (uintptr_t)memory_map(SIDE_STACK_BYTES);
    if (!side_stack) return false;
    // If we came from the alternate signal stack, the kernel would now take it for unused and overwrite it.
    // Otherwise the lock keeps handlers away, without two system calls for each rule.
    bool blocking = signals_in_handler || !signals_are_wrapped;
    uint64_t mask = blocking ? signals_block(UINT64_MAX) : 0;
    int saved_errno = errno;
    guard_call_on_stack(argument, work, side_stack + SIDE_STACK_BYTES);
    errno = saved_errno;
    if (blocking) signals_set_mask(mask);
    return true;
}
