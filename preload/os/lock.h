// A mutex on a futex. Zero is unlocked.
//
// Each thread counts the locks that it holds, so that a signal handler can tell that it interrupted the
// library, and put its signal off until the last lock is released.
#pragma once

#include "os/compiler.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t state; // 0 free, 1 held, 2 held and perhaps awaited
};

void lock_acquire(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);

extern HIDDEN THREAD_LOCAL volatile uint32_t locks_held;
ALWAYS_INLINE bool lock_any_held(void) {
    return locks_held != 0;
}

// For a signal handler, which then returns: the signal is delivered again after the last release.
void lock_defer_signal(int signal, siginfo_t *info, ucontext_t *context);

// Waits while *word is `value`, for at most `timeout_ns` unless that is 0. May return early.
void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);
void futex_wake(_Atomic uint32_t *word, int count);
