// A mutex on a futex. Holding one is a critical section (os/critical.h).
#pragma once

#include "os/critical.h"

#include <stdatomic.h>

// A thread takes locks only in this order, which the checked build asserts.
enum lock_rank {
    RANK_PAUSE,
    RANK_ENVIRONMENT,
    RANK_NOTES,
    RANK_THREADS,
    RANK_QUARANTINE,
    RANK_CENTRAL, // several, in the order of their addresses
    RANK_PAGES,
    RANK_SITE_COUNTS,
    RANK_STACKS,
    RANK_MEMORY,
    RANK_COUNT,
};

// Zero is unlocked.
struct lock {
    _Atomic uint32_t state; // 0 free, 1 held, 2 held and perhaps awaited
};

void lock_acquire(struct lock *lock, enum lock_rank rank);
bool lock_try(struct lock *lock, enum lock_rank rank);
void lock_release(struct lock *lock, enum lock_rank rank);

// True in a handler that could not be deferred, too. Taking a lock could then last for ever.
ALWAYS_INLINE bool lock_any_held(void) {
    return critical_depth % CRITICAL_SIGNAL != 0;
}

// For INVARIANT() alone.
bool lock_is_held(enum lock_rank rank);

// Waits while *word is `value`, for at most `timeout_ns` unless that is 0. May return early.
void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns);
void futex_wake(_Atomic uint32_t *word, int count);
