#include "safepoint/world.h"

#include "arch_glibc.h"
#include "os/clock.h"
#include "os/invariant.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "safepoint/dispositions.h"
#include "safepoint/park.h"
#include "safepoint/request_signal.h"
#include "threads/sharers.h"

#include <errno.h>
#include <limits.h>

#define POLL_INTERVAL (2 * MILLISECOND)
// A thread that has the signal blocked gets a shorter wait, since libc blocks all signals only for moments.
#define BLOCKED_PATIENCE (100 * MILLISECOND)
#define PATIENCE (3 * SECOND)

// Lies on the stack of a thread that waits for the world to resume.
struct answer {
    struct answer *next;
    uint64_t tid;
    uintptr_t control;
    struct caller caller;
    _Atomic bool waiting;
};

#define NO_STOP ((struct answer *)1)
static struct answer *_Atomic answers = NO_STOP;
static _Atomic uint32_t answer_count, answers_awaited, resume_count;
// Signals that a thread can take while it is stopped, since they will only be deferred.
static _Atomic uint64_t deferrable;

static void answer_and_wait(struct caller caller, long tid) {
    struct answer answer = {answers, (uint64_t)tid, thread_pointer(), caller, true};
    do {
        if (answer.next == NO_STOP) return;
    } while (!atomic_compare_exchange_weak(&answers, &answer.next, &answer));
    if (++answer_count >= answers_awaited) futex_wake(&answer_count, 1);
    for (uint32_t resumes = resume_count; answer.waiting; resumes = resume_count)
        futex_wait(&resume_count, resumes, 0);
}

void world_answer_blindly(struct caller caller) {
    answer_and_wait(caller, SYSCALL(gettid));
}

// The kernel gives a signal for the process to its first thread, unless that blocks it. Programs count on
// this, to end a call of that thread's with an alarm. So it does not block what can be deferred.
void world_answer(struct caller caller, uint64_t mask) {
    long tid = SYSCALL(gettid);
    uint64_t admitted = deferrable & ~mask;
    if (admitted && (!critical_can_keep() || critical_has_deferred() || tid != SYSCALL(getpid))) admitted = 0;
    if (admitted) critical_hold_signals(admitted);
    answer_and_wait(caller, tid);
    if (admitted) critical_hold_signals(0);
}

static struct stopped_thread *find_among(struct stopped_thread *sorted, size_t count, uint64_t tid) {
    while (count) {
        struct stopped_thread *middle = sorted + count / 2;
        if (middle->tid == tid) return middle;
        if (middle->tid < tid) sorted = middle + 1;
        count = middle->tid < tid ? (count - 1) / 2 : count / 2;
    }
    return NULL;
}

struct stopped_thread *world_find(const struct world *world, uint64_t tid) {
    return find_among(world->threads.items, world->threads.count, tid);
}

struct stop {
    struct world *world;
    struct answer *newest_seen;
    uint64_t helper_tid; // this may run in a helper thread, which is none of the program's
    size_t sorted_count;
    bool may_leave_parked;
    bool is_short_of_memory;
};

static void add_if_new(uint64_t proc_id, uint64_t tid, void *argument) {
    struct stop *stop = argument;
    struct stopped_thread *known = find_among(stop->world->threads.items, stop->sorted_count, tid);
    if (known) known->proc_id = proc_id;
    if (!known && tid != stop->helper_tid)
        stop->is_short_of_memory |=
            !VECTOR_PUSH(&stop->world->threads, (struct stopped_thread){.tid = tid, .proc_id = proc_id});
}

// Returns how many threads are new, or -errno.
static long list_threads(struct stop *stop) {
    stop->sorted_count = stop->world->threads.count;
    long result = task_list(add_if_new, stop);
    VECTOR_SORT(&stop->world->threads);
    if (stop->is_short_of_memory) return -ENOMEM;
    return result < 0 ? result : (long)(stop->world->threads.count - stop->sorted_count);
}

static void find_records(struct world *world) {
    threads_lock();
    for (struct thread *record = threads; record; record = record->next) {
        struct stopped_thread *thread = world_find(world, (uint64_t)record->tid);
        // A record whose thread has ended may still have the number that another has now.
        if (!thread || thread->progress != STOP_UNASKED || (thread->record && record->is_spare)) continue;
        thread->record = record;
        thread->control = record->control;
    }
    threads_unlock();
}

static bool still_blocks_last_request(const struct stopped_thread *thread) {
    struct task_signals signals;
    task_read_signals(thread->proc_id, &signals);
    return signals.pending & signals.blocked & REQUEST_SIGNAL_BIT;
}

static bool some_never_answered;

static void send_signal(struct stopped_thread *thread) {
    thread->progress = STOP_SIGNALLED;
    if (thread->was_signalled) return;
    thread->was_signalled = true;
    thread->call = task_read_call(thread->proc_id);
    // Signals would pile up behind such a thread, and it has had its time.
    if (some_never_answered && still_blocks_last_request(thread)) {
        thread->is_unreachable = task_is_asleep(thread->proc_id);
        return;
    }
    struct check_hint hint =
        check_hint_make(thread->call.pc, thread->call.sp, thread->call.number, thread->call.arguments);
    long sent = request_signal_send((int)SYSCALL(getpid), (int)thread->tid, CHECK_STOP_THREAD, hint);
    if (sent == -ESRCH) thread->progress = STOP_GONE;
    thread->is_unreachable = sent != 0;
}

static void ask_new_threads(struct world *world) {
    find_records(world);
    VECTOR_EACH (thread, &world->threads) {
        if (thread->progress != STOP_UNASKED) continue;
        thread->claims_parked = thread->record && park_hold(thread->record);
        thread->progress = STOP_HELD;
        if (!thread->claims_parked) send_signal(thread);
    }
}

static void collect_answers(struct stop *stop) {
    struct answer *newest = answers;
    for (struct answer *answer = newest; answer != stop->newest_seen; answer = answer->next) {
        struct stopped_thread *thread = world_find(stop->world, answer->tid);
        if (!thread) continue;
        thread->progress = STOP_ANSWERED;
        thread->caller = answer->caller;
        thread->control = answer->control;
    }
    stop->newest_seen = newest;
}

// The kernel must show the thread asleep, just below the frame that its wrapper noted.
static bool confirm_parked(const struct stop *stop, struct stopped_thread *thread) {
    thread->caller.frame = NULL;
    if (!thread->claims_parked || !stop->may_leave_parked) return false;
    thread->call = task_read_call(thread->proc_id);
    struct call_note note = thread->record->call;
    if (thread->call.number == CALL_UNKNOWN || !call_note_covers(&note, thread->call.sp)) return false;
    thread->caller.frame = note.frame;
    thread->progress = STOP_PARKED;
    return true;
}

// Once no thread runs that could send a signal or install a handler. Returns how many were not parked.
static size_t check_claims(struct stop *stop, enum stop_kind kind) {
    size_t refuted = 0;
    bool surveyed = false;
    collect_answers(stop);
    VECTOR_EACH (thread, &stop->world->threads) {
        if (thread->progress != STOP_HELD && thread->progress != STOP_PARKED) continue;
        // A foreign handler could run the program's code on a parked thread at any moment.
        if (!surveyed)
            stop->may_leave_parked = kind == STOP_LEAVING_CALLS && !dispositions_survey().any_foreign;
        surveyed = true;
        if (confirm_parked(stop, thread)) continue;
        send_signal(thread);
        refuted++;
    }
    return refuted;
}

static bool is_hopeless(const struct stopped_thread *thread, uint64_t waited) {
    // One that could not be signalled may still come to a wrapper by itself.
    if (waited > PATIENCE || (thread->is_unreachable && waited > POLL_INTERVAL)) return true;
    return waited > BLOCKED_PATIENCE && still_blocks_last_request(thread) &&
           (waited > PATIENCE / 4 || task_is_asleep(thread->proc_id));
}

// False if a thread was given up on.
static bool await_answers(struct stop *stop) {
    uint64_t began = clock_now();
    for (bool quiet = false;;) {
        uint32_t count = answer_count;
        collect_answers(stop);
        uint64_t waited = clock_now() - began;
        uint32_t missing = 0;
        uint32_t hopeless = 0;
        VECTOR_EACH (thread, &stop->world->threads) {
            if (quiet && thread->progress == STOP_SIGNALLED && !confirm_parked(stop, thread) &&
                task_never_runs_again(thread->proc_id))
                thread->progress = STOP_GONE;
            if (thread->progress != STOP_SIGNALLED) continue;
            missing++;
            hopeless += quiet && is_hopeless(thread, waited);
        }
        if (missing == hopeless) return !missing;
        answers_awaited = count + missing;
        futex_wait(&answer_count, count, POLL_INTERVAL);
        quiet = answer_count == count;
    }
}

// A handler may have been installed past the wrappers, for a signal that we took to be ignored.
static void survey_signals(void) {
    uint64_t blocked = critical_all_signals();
    struct dispositions_survey survey = dispositions_survey();
    deferrable = survey.any_foreign ? 0 : survey.wrapped & ~(REALTIME_SIGNALS | SYNCHRONOUS_SIGNALS);
    request_signal_install();
    if (critical_all_signals() & ~blocked && critical_depth) critical_hold_signals(0);
}

// An answer may have come before its thread was listed.
static void collect_all_answers(struct stop *stop) {
    stop->newest_seen = NULL;
    collect_answers(stop);
}

long world_stop(struct world *world, const struct stopped_thread *self, enum stop_kind kind) {
    INVARIANT(lock_is_held(RANK_PAUSE) || (uint64_t)SYSCALL(gettid) != self->tid);
    INVARIANT(answers == NO_STOP);
    *world = (struct world){.self = self->tid};
    struct stop stop = {.world = world, .helper_tid = (uint64_t)SYSCALL(gettid)};
    answers = NULL;
    if (!VECTOR_PUSH(&world->threads, *self)) return -ENOMEM;
    // A thread may start another before it stops, so look until no more appear.
    bool all_stopped = true;
    for (bool first = true; all_stopped; first = false) {
        long found = list_threads(&stop);
        if (found < 0) return found;
        if (first && (found || critical_all_signals() != EVERY_SIGNAL)) survey_signals();
        if (found) ask_new_threads(world);
        if (found) collect_all_answers(&stop);
        if (!found && !check_claims(&stop, kind)) break;
        all_stopped = await_answers(&stop);
    }
    VECTOR_EACH (thread, &world->threads)
        INVARIANT(!all_stopped || thread->progress == STOP_GONE ||
                  !thread->caller.frame != !thread->caller.context);
    world->complete = all_stopped && !sharers_exist();
    if (all_stopped) return 0;
    // What can still be learned of the others makes for fewer false leaks.
    some_never_answered = true;
    if (check_claims(&stop, kind)) await_answers(&stop);
    VECTOR_EACH (thread, &world->threads)
        if (thread->progress == STOP_SIGNALLED) thread->call = task_read_call(thread->proc_id);
    return 0;
}

void world_resume(struct world *world) {
    VECTOR_EACH (thread, &world->threads)
        if (thread->record && thread->tid != world->self) park_release(thread->record);
    for (struct answer *answer = atomic_exchange(&answers, NO_STOP), *next; answer; answer = next) {
        next = answer->next;
        answer->waiting = false;
    }
    resume_count++;
    futex_wake(&resume_count, INT_MAX);
    VECTOR_FREE(&world->threads);
}
