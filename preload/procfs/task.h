// What /proc says of this process's threads, and of its children. These need a descriptor and a roomy stack.
//
// A thread is named by its number in /proc, which is not its tid if /proc is of another pid namespace.
#pragma once

#include "arch_call.h"

enum { TASK_PATH_BYTES = 64 };

// Calls visit() with each thread. Returns 0 or -errno. If /proc fails it, it turns to any proxy
// (procfs/proc_file.h).
long task_list(void (*visit)(uint64_t proc_id, uint64_t tid, void *argument), void *argument);

// The system call that a thread sleeps in. The number is CALL_UNKNOWN if it runs, or if the process has
// changed its user, which closes the file even to itself.
struct task_call {
    long number, arguments[ARGUMENT_REGISTERS];
    uintptr_t sp, pc;
};
struct task_call task_read_call(uint64_t proc_id);

struct task_signals {
    uint64_t pending, blocked; // of the thread itself
};
// False if they cannot be read, though the thread has not ended.
bool task_read_signals(uint64_t proc_id, struct task_signals *signals);

// As ps shows it, or NUL. It needs little stack.
char task_state(uint64_t proc_id);
static inline bool task_is_asleep(uint64_t proc_id) {
    return task_state(proc_id) == 'S';
}
// True of a thread that has ended, and of the kernel's workers, which run none of the program's code.
bool task_never_runs_again(uint64_t proc_id);

// From any process, such as a snapshot. It is empty if it cannot be read.
void task_read_name(int pid, int tid, char *name, size_t size);

// A process that has neither ended nor run another program since it was forked. It needs little stack.
struct task_fork {
    bool is_certain; // false if /proc could not tell
    bool is_alive;
};
struct task_fork task_read_fork(int pid);

// Opening the path gives what that process has open on `fd`.
void task_path_of_descriptor(int pid, int fd, char path[TASK_PATH_BYTES]);
