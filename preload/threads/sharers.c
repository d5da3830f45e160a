#include "threads/sharers.h"

#include "prelude/compiler.h"
#include "procfs/task.h"

#include <stdatomic.h>

static _Atomic int pids[64];
static _Atomic unsigned unlisted;

void sharers_expect(void) {
    unlisted++;
}

static bool has_left(int pid) {
    struct task_fork task = task_read_fork(pid);
    return task.is_certain && !task.is_alive;
}

static bool add_to_list(int pid) {
    for (size_t i = 0; i < COUNT_OF(pids); i++) {
        int free = 0;
        if (atomic_compare_exchange_strong(&pids[i], &free, pid)) return true;
    }
    return false;
}

// Returns whether any is left.
static bool drop_those_that_left(void) {
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(pids); i++) {
        int pid = pids[i];
        if (pid && has_left(pid))
            atomic_compare_exchange_strong(&pids[i], &pid, 0);
        else
            any |= pid != 0;
    }
    return any;
}

void sharers_add(int pid) {
    if (pid > 0 && !add_to_list(pid)) {
        drop_those_that_left();
        if (!add_to_list(pid)) return;
    }
    unlisted--;
}

bool sharers_exist(void) {
    return unlisted || drop_those_that_left();
}

void sharers_forget(void) {
    for (size_t i = 0; i < COUNT_OF(pids); i++)
        if (pids[i]) pids[i] = 0;
    if (unlisted) unlisted = 0;
}
