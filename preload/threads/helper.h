// Short-lived tasks that libc does not know of, and that the program's wait() and SIGCHLD do not see.
// They run our code only, with the signal mask of their creator, who blocks the program's signals.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum helper_kind {
    HELPER_THREAD,           // shares everything
    HELPER_THREAD_OWN_FILES, // has a copy of the descriptor table
    HELPER_PROCESS,          // shares memory, and has a copy of the descriptor table
    HELPER_PROCESS_NO_FILES, // shares memory, and keeps no descriptor open
    HELPER_SNAPSHOT,         // has a copy of memory, and keeps no descriptor open
};

// All zeros when there is no task. It must not move while there is one.
struct helper {
    enum helper_kind kind;
    int id;
    _Atomic uint32_t alive; // of a thread; the kernel clears it
    int closed_last;        // of a task that has to close its copies of the descriptors; or -1
    void *stack;
    void (*run)(void *);
    void *argument;
};

// One that keeps no descriptor is to be started in a stopped world.
bool helper_start(struct helper *helper, enum helper_kind kind, void (*run)(void *), void *argument);
// True if the process has ended, however it did, and was reaped. `status` is as for wait, and may be NULL.
bool helper_poll(struct helper *helper, int *status);
// Waits until helper_poll() would be true.
void helper_await(const struct helper *helper);
void helper_join(struct helper *helper);
void helper_kill(struct helper *helper);
// In a forked child, where the task belongs to the parent.
void helper_forget(struct helper *helper);

// Calls run(argument) where a few descriptors can be opened: in a helper thread if the table is full.
void helper_run_with_descriptors(void (*run)(void *), void *argument);

// Starts a program from a helper process, as vfork and exec would. Returns its pid or -errno.
// SIGCHLD is left blocked, for the helper to wait for.
long helper_spawn(const char *path, char *const arguments[], char *const environment[]);

unsigned helper_core_count(void);
