// What /proc says about other processes.
#pragma once

#include "format/request.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PID_NAMESPACES_MAX = 33 };

struct task_status {
    char state; // as ps shows it
    pid_t process;
    pid_t parent;
    uint32_t threads;
    uid_t real_uid, effective_uid;
    uint64_t blocked, caught; // a bit for each signal, from 1
    bool shows_signals;       // gVisor does not
    // Its numbers in each pid namespace, from ours to its own.
    size_t depth;
    pid_t pids[PID_NAMESPACES_MAX], groups[PID_NAMESPACES_MAX];
};

static inline pid_t task_own_pid(const struct task_status *status) {
    return status->pids[status->depth - 1];
}

// A process whose main thread has left shows as a zombie while the others run.
static inline bool task_is_living(const struct task_status *status) {
    return (status->state != 'Z' && status->state != 'X') || status->threads > 1;
}

// Of a process or a thread. False if there is none.
bool procfs_status(pid_t task, struct task_status *status);
// False for a zombie too.
bool procfs_is_alive(pid_t pid);

bool procfs_descends_from(pid_t pid, pid_t ancestor);

// Whether it was forked, and has not called exec since.
bool procfs_is_plain_fork(pid_t pid);

// Arrays of pid_t, which the caller frees. Descendants are the living ones, parents first.
GArray *procfs_threads(pid_t pid);
GArray *procfs_descendants(pid_t ancestor);

// The executable's path and the arguments, each ending in NUL.
GBytes *procfs_command(pid_t pid);

// Which system call the thread sleeps in, for a request that is about to interrupt it.
struct check_hint procfs_call_hint(pid_t thread);
