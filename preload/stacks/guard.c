#include "stacks/guard.h"

#include "os/lock.h"
#include "os/memory.h"
#include "os/signal_stack.h"
#include "stacks/stacks.h"

#include <errno.h>

// With room for a handler that is not put off: one for faults, or one that was installed past libc.
enum { SIDE_STACK_BYTES = 256 << 10 };

static struct lock lock;
static THREAD_LOCAL bool holding;
static _Atomic uintptr_t side_stack;

void stacks_lock(void) {
    lock_acquire(&lock, RANK_STACKS);
    holding = true;
}

void stacks_unlock(void) {
    holding = false;
    lock_release(&lock, RANK_STACKS);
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
    // The lock keeps handlers away, without two system calls for each rule. But the kernel would still begin
    // a signal, at the top of a signal stack that it now takes for free.
    if (signal_stack_may_be_in_use()) critical_hold_signals(0);
    int saved_errno = errno;
    call_on_stack(side_stack + SIDE_STACK_BYTES, work, argument);
    errno = saved_errno;
    return true;
}
