// The library's record of each thread that allocates or blocks, and of each stack that a thread has had.
//
// A record serves its thread until the kernel says that the thread is gone, so destructors and libc's own
// clean-up may allocate to the very end. Then another thread takes it over.
#pragma once

#include "base/table.h"
#include "heap/cache.h"
#include "os/critical.h"
#include "os/signal_stack.h"
#include "threads/call_note.h"

// Changed only by safepoint/park.h.
enum thread_state {
    THREAD_RUNNING,
    THREAD_PARKED,    // in the blocking call that `call` notes
    THREAD_HELD,      // parked, and a stop counts on that
    THREAD_SIGNALLED, // running, and the signal of a stop is on its way
};

enum { THREAD_RECENT_BLOCKS = 4 };

struct thread {
    struct stack_cache *stacks;

    // Shared with the thread that stops the world.
    _Atomic uint32_t state;
    struct call_note call;

    // Under the lock.
    struct thread *next, *next_spare;
    int tid; // 0 until the thread starts
    uintptr_t control;

    // From its creator. The argument is a root until the thread has it.
    void *(*routine)(void *);
    void *argument;
    struct range given_stack;
    size_t stack_bytes;

    // The thread's own.
    unsigned forbid_depth, ignore_depth, allocations;
    bool is_spare;
    uintptr_t recent_blocks[THREAD_RECENT_BLOCKS];

    // A record's next thread takes these over as they are, so that their pages stay untouched.
    struct heap_cache cache;
    struct deferred_signals deferred;
    struct signal_stack signal_stack;
};

// Outlives the thread, since glibc keeps its stack mapped for the next one.
struct thread_stack {
    uint64_t control;
    int tid;
    bool ended;         // its routine has returned or was unwound
    bool owned_by_libc; // and not given by the program
    struct range range; // the part that is surely the stack; start is 0 if only the mapping can tell
    uintptr_t entry_sp; // the program's frames lie below; 0 if that is not known
    void *result;       // a root until it is joined or detached
};

extern HIDDEN THREAD_LOCAL struct thread *thread_current;

// Under the lock, or in a stopped world or a snapshot.
extern HIDDEN struct thread *threads;
extern HIDDEN struct table thread_stacks;

// Whether the TLS of a thread that had this thread pointer is still there. Under os/fault.h.
bool thread_control_is_intact(uintptr_t control);

// Gives a record to a thread that did not start through us. NULL if memory is short.
struct thread *thread_adopt(void);

// A record for a thread that is about to be created, or NULL. It goes to thread_begin() or thread_discard().
struct thread *thread_prepare(void *(*routine)(void *), void *argument);
void thread_discard(struct thread *thread);
// On the new thread.
void thread_begin(struct thread *thread, uintptr_t entry_sp);
void thread_note_main_entry(uintptr_t entry_sp);
// May be called again; only the first counts.
void thread_end(void *result);

// `control` is a pthread_t. `result` is what joining gave, or NULL if it was detached.
void thread_release_result(uintptr_t control, const void *result);

void threads_lock(void);
void threads_unlock(void);
// In a forked child, which has only the calling thread.
void threads_forget_others(void);
