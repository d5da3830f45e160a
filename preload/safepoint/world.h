// Stops and resumes every other thread of the process, without ptrace. docs/protocols.md has the protocol.
//
// No thread stops inside a critical section, so all our locks are free in a stopped world. One thread at a
// time may stop it, through safepoint/pause.h.
#pragma once

#include "base/vector.h"
#include "procfs/task.h"
#include "threads/thread.h"

// Where a thread's registers are: at most one of the two. What lies below on its stack is dead.
struct caller {
    const struct call_frame *frame;
    const ucontext_t *context;
};

enum stop_progress {
    STOP_UNASKED,
    STOP_HELD,      // it claims to be parked
    STOP_SIGNALLED, // and has not answered
    STOP_PARKED,    // it was seen asleep in its call, which the kernel goes on with
    STOP_ANSWERED,  // it waits for us, with its signals blocked
    STOP_GONE,
};

struct stopped_thread {
    uint64_t tid;
    uint64_t proc_id;  // its number in /proc
    uintptr_t control; // 0 if it is not known
    struct thread *record;
    enum stop_progress progress;
    bool claims_parked, was_signalled, is_unreachable;
    struct caller caller;  // empty unless it is parked or has answered
    struct task_call call; // what /proc last said
};

struct world {
    VECTOR(struct stopped_thread) threads; // the one that stopped the world too; sorted by tid
    bool complete;                         // nothing else runs in this memory
    uint64_t self;                         // the tid of the one that stopped it
};

enum stop_kind {
    STOP_LEAVING_CALLS, // parked threads stay in their calls, and the kernel may write to memory for them
    STOP_ENDING_CALLS,  // every thread is signalled
};

// `self` describes the thread on whose behalf this runs. Returns 0 or -errno; resume in either case.
long world_stop(struct world *world, const struct stopped_thread *self, enum stop_kind kind);
void world_resume(struct world *world);

struct stopped_thread *world_find(const struct world *world, uint64_t tid);

// If the world is being stopped, tells where this thread's registers are, and waits until it resumes.
// With every signal blocked, in a critical section. `mask` is the program's.
void world_answer(struct caller caller, uint64_t mask);
// The same, for a task that has no thread-local storage of its own.
void world_answer_blindly(struct caller caller);
