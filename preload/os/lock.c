#include "os/lock.h"

#include "os/clock.h"
#include "os/invariant.h"
#include "os/syscall.h"

#include <linux/futex.h>

enum { SPINS = 100 };

// Used in the checked build alone.
static THREAD_LOCAL uint8_t held_by_rank[RANK_COUNT];

bool lock_is_held(enum lock_rank rank) {
    return held_by_rank[rank] != 0;
}

static bool is_in_order(enum lock_rank rank) {
    for (enum lock_rank later = rank + (rank == RANK_CENTRAL); later < RANK_COUNT; later++)
        if (lock_is_held(later)) return false;
    return true;
}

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

static NOINLINE void wait_and_take(struct lock *lock) {
    for (int spin = 0; spin < SPINS; spin++) {
        arch_relax();
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == 0 && take(lock)) return;
    }
    while (atomic_exchange(&lock->state, 2) != 0) {
        // A thread may be stopped while it waits for its first lock, even after it was woken to take it.
        // One that holds a lock may not, so it does not rely on that other thread to wake it in turn.
        critical_leave(CRITICAL_LOCK);
        futex_wait(&lock->state, 2, critical_depth ? MILLISECOND : 0);
        critical_enter(CRITICAL_LOCK);
    }
}

void lock_acquire(struct lock *lock, enum lock_rank rank) {
    INVARIANT(is_in_order(rank));
    critical_enter(CRITICAL_LOCK);
    if (UNLIKELY(!take(lock))) wait_and_take(lock);
    if (INVARIANTS_ARE_CHECKED) held_by_rank[rank]++;
}

bool lock_try(struct lock *lock, enum lock_rank rank) {
    critical_enter(CRITICAL_LOCK);
    bool taken = take(lock);
    if (!taken) critical_leave(CRITICAL_LOCK);
    if (INVARIANTS_ARE_CHECKED) held_by_rank[rank] += taken;
    return taken;
}

void lock_release(struct lock *lock, enum lock_rank rank) {
    INVARIANT(lock_is_held(rank) && lock->state != 0);
    if (INVARIANTS_ARE_CHECKED) held_by_rank[rank]--;
    if (atomic_exchange(&lock->state, 0) == 2) futex_wake(&lock->state, 1);
    critical_leave(CRITICAL_LOCK);
}
