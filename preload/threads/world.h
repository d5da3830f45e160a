// Stops and resumes every other thread of the process, without ptrace.
//
// Parked threads are left asleep. The others are sent CHECK_SIGNAL, which a thread puts off while it holds
// one of our locks, so the locks are all free in a stopped world. One thread at a time may stop it.
#pragma once

#include "base/vector.h"
#include "os/signals.h"
#include "threads/thread.h"

struct stopped_thread {
    uint64_t tid;
    uint64_t proc_id;  // its number in /proc, which may be of another pid namespace
    uintptr_t control; // 0 if it is not known
    struct thread *record;

    // At most one of these, and neither if the thread did not stop.
    const struct call_frame *frame;
    const ucontext_t *context;

    bool gone;
    bool signalled;
    // What /proc said of its system call just before the signal.
    struct proc_call {
        long number;
        uintptr_t arguments[ARGUMENT_REGISTERS], sp, pc;
    } call;
};

struct world {
    VECTOR(struct stopped_thread) threads; // the one that stopped the world too; sorted by tid
    bool complete;                         // every thread stopped
    uint64_t self;                         // the tid of the one that stopped it
};

// `self` describes the thread on whose behalf this runs. Returns 0 or -errno; resume in either case.
long world_stop(struct world *world, const struct stopped_thread *self);
void world_resume(struct world *world);

struct stopped_thread *world_find(const struct world *world, uint64_t tid);

// Waits while a stop keeps the word at this value.
void world_wait_while(_Atomic uint32_t *word, uint32_t value);

// Installs the handler of CHECK_SIGNAL, or installs it again: glibc replaces it when it starts its first
// thread. Requests other than a stop go to serve(), with the program's registers.
void world_listen(void (*serve)(const siginfo_t *request, const ucontext_t *context));
void world_keep_listening(void);
// Until the next world_keep_listening().
void world_stop_listening(void);
