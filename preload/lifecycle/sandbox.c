#include "lifecycle/sandbox.h"

#include "check/check.h"
#include "cycle/collector.h"
#include "os/lock.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "process/filters.h"
#include "process/process.h"
#include "report/board_file.h"
#include "report/channel.h"

#include <fcntl.h>
#include <linux/futex.h>

// Without these, threads cannot be stopped unnoticed. Without any other call a check still ends with a
// result, if only with a gap. So a call that is missing here costs a good reason at most.
static const struct {
    long number, arguments[ARGUMENT_REGISTERS];
    bool is_for_proc; // which a launcher can read instead
} essential_calls[] = {
    {SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}, true},
    {SYS_read, {3}, true},
    {SYS_close, {3}, true},
    {SYS_getdents64, {3}, true},
    {SYS_fstat, {3}, false},
    {SYS_futex, {0, FUTEX_WAIT_PRIVATE}, false},
    {SYS_ppoll, {0}, false},
    {SYS_getpid, {0}, false},
    {SYS_gettid, {0}, false},
    {SYS_rt_sigaction, {SIGSEGV}, false},
    {SYS_rt_sigprocmask, {SIG_SETMASK}, false},
    {SYS_restart_syscall, {0}, false},
};

// With NULL, by the filters that there are.
static bool forbids_checks(const struct sock_fprog *filter) {
    for (size_t i = 0; i < COUNT_OF(essential_calls); i++) {
        if (essential_calls[i].is_for_proc && channel_is_open()) continue;
        long number = essential_calls[i].number;
        const long *arguments = essential_calls[i].arguments;
        if (filter ? seccomp_kills(filter->filter, filter->len, number, arguments)
                   : seccomp_would_kill(number, arguments))
            return true;
    }
    return false;
}

bool sandbox_forbids_checks(void) {
    return filters_are_unknown() || forbids_checks(NULL);
}

// A filter lasts through exec, and the next program has to find the launcher's board.
static bool hides_board(const struct sock_fprog *filter) {
    const long arguments[ARGUMENT_REGISTERS] = {AT_FDCWD, 0, O_RDWR | O_CLOEXEC};
    return !seccomp_allows(filter->filter, filter->len, SYS_openat, arguments) &&
           seccomp_allows(filter->filter, filter->len, SYS_execve, arguments);
}

void sandbox_prepare(const struct sock_fprog *filter) {
    if (lock_any_held() || (filter && !filter->filter)) return;
    if (filter && channel_is_open() && hides_board(filter)) board_file_keep_open(channel_address());
    bool may_pause = process_may_pause();
    if (may_pause && (!filter || forbids_checks(filter))) {
        collector_hold(true);
        check_decline(LEAKS_SANDBOXED);
        process.phase = PROCESS_SANDBOXED;
    }
    // The filter may be for all threads, and is not to arrive in the middle of a stop.
    if (may_pause) pause_lock();
    filters_add(filter);
    if (may_pause) pause_unlock();
}
