#include "safepoint/park.h"

#include "arch_call.h"
#include "os/clock.h"
#include "os/critical.h"
#include "safepoint/system_calls.h"
#include "safepoint/world.h"

static NOINLINE void wait_for_world(struct caller caller) {
    critical_enter(CRITICAL_SIGNAL);
    critical_hold_signals(0);
    world_answer(caller, critical_program_mask());
    critical_leave(CRITICAL_SIGNAL);
}

// A thread may be parked already when it parks, if a foreign handler has jumped out of its last call.
static void move_to(struct thread *thread, enum thread_state wanted, struct caller caller) {
    for (uint32_t state = thread->state;;) {
        if (state == THREAD_SIGNALLED && wanted == THREAD_RUNNING) return;
        if (state == THREAD_HELD || state == THREAD_SIGNALLED) {
            wait_for_world(caller);
            state = thread->state;
        } else if (state == wanted || atomic_compare_exchange_strong(&thread->state, &state, wanted)) {
            return;
        }
    }
}

// A handler that ran in between may have made calls of its own, so the note is written last too.
void park_begin(struct thread *thread, const struct call_frame *frame, long number, long first_argument) {
    struct call_note *note = &thread->call;
    if (!call_loses_number) call_forget();
    do {
        note->frame = frame;
        note->return_address = frame->return_address;
        note->number = number;
        note->first_argument = first_argument;
        // A socket's time-out is counted in ticks.
        note->began = system_call_has_timeout_argument(number) ? clock_now() : clock_now_roughly();
        move_to(thread, THREAD_PARKED, (struct caller){.frame = frame});
    } while (UNLIKELY(note->frame != frame));
}

void park_end(struct thread *thread, const struct call_frame *frame) {
    move_to(thread, THREAD_RUNNING, (struct caller){.frame = frame});
    thread->call.frame = NULL;
}

void park_interrupt(const ucontext_t *context) {
    if (thread_current) move_to(thread_current, THREAD_RUNNING, (struct caller){.context = context});
}

// The record may pass to a new thread during a stop, if its own has just ended. So either may come twice.
bool park_hold(struct thread *thread) {
    uint32_t state = thread->state;
    bool parked;
    do parked = state == THREAD_PARKED || state == THREAD_HELD;
    while (!atomic_compare_exchange_weak(&thread->state, &state, parked ? THREAD_HELD : THREAD_SIGNALLED));
    return parked;
}

void park_release(struct thread *thread) {
    uint32_t state = thread->state;
    if (state == THREAD_HELD || state == THREAD_SIGNALLED)
        atomic_compare_exchange_strong(&thread->state, &state,
                                       state == THREAD_HELD ? THREAD_PARKED : THREAD_RUNNING);
}
