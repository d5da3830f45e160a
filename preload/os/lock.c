#include "os/lock.h"

#include "os/clock.h"
#include "os/compiler.h"
#include "os/signals.h"
#include "os/syscall.h"

#include <linux/futex.h>
#include <signal.h>

enum { SPINS = 100 };

THREAD_LOCAL volatile uint32_t locks_held;
static THREAD_LOCAL volatile uint64_t deferred_signals;

void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns) {
    struct timespec timeout = clock_from_ns(timeout_ns);
    SYSCALL(futex, word, FUTEX_WAIT_PRIVATE, value, timeout_ns ? &timeout : NULL);
}

void futex_wake(_Atomic uint32_t *word, int count) {
    SYSCALL(futex, word, FUTEX_WAKE_PRIVATE, count);
}

static bool take(struct lock *lock) {
    uint32_t expected = 0;
    return atomic_compare_exchange_strong(&lock->state, &expected, 1);
}

static void count_release(void) {
    if (--locks_held == 0 && UNLIKELY(deferred_signals)) {
        uint64_t signals = deferred_signals;
        deferred_signals = 0;
        signals_unblock(signals);
    }
}

void lock_acquire(struct lock *lock) {
    locks_held++;
    if (LIKELY(take(lock))) return;
    for (int spin = 0; spin < SPINS; spin++) {
        __builtin_ia32_pause();
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == 0 && take(lock)) return;
    }
    while (atomic_exchange(&lock->state, 2) != 0) {
        // A thread may be stopped while it waits for its first lock, even after it was woken to take it.
        // One that holds a lock may not, so it does not rely on that other thread to wake it in turn.
        count_release();
        futex_wait(&lock->state, 2, locks_held ? MILLISECOND : 0);
        locks_held++;
    }
}

bool lock_try(struct lock *lock) {
    locks_held++;
    if (take(lock)) return true;
    count_release();
    return false;
}

void lock_release(struct lock *lock) {
    if (atomic_exchange(&lock->state, 0) == 2) futex_wake(&lock->state, 1);
    count_release();
}

void lock_defer_signal(int signal, siginfo_t *info, ucontext_t *context) {
    signals_block(SIGNAL_BIT(signal));
    context->uc_sigmask.__val[0] |= SIGNAL_BIT(signal);
    deferred_signals |= SIGNAL_BIT(signal);
    signal_send_again(info);
}
