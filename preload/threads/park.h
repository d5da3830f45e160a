// A thread that is in a blocking call need not be signalled to stop it, and so sees no EINTR. It leaves its
// registers where a scan finds them, and waits on its way out if the world is stopped.
#pragma once

#include "threads/world.h"

// While it is parked, a thread runs none of the program's code and does not allocate.
static inline void thread_park(struct thread *thread, const struct call_frame *frame,
                               struct interrupted_call call) {
    thread->parked_frame = frame;
    thread->parked_call = call;
    uint32_t state = THREAD_RUNNING;
    // It may be parked already, if a vfork child that shared this record was killed in such a call.
    while (!atomic_compare_exchange_strong(&thread->state, &state, THREAD_PARKED) && state != THREAD_PARKED) {
        world_wait_while(&thread->state, state);
        state = THREAD_RUNNING;
    }
}

// False if it was not parked.
static inline bool thread_unpark(struct thread *thread) {
    for (;;) {
        uint32_t state = THREAD_PARKED;
        if (atomic_compare_exchange_strong(&thread->state, &state, THREAD_RUNNING)) return true;
        if (state != THREAD_HELD) return false;
        world_wait_while(&thread->state, THREAD_HELD);
    }
}
