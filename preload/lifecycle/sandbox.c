#include "lifecycle/sandbox.h"

#include "check/check.h"
#include "cycle/collector.h"
#include "os/lock.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "process/filters.h"
#include "process/process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>

// Without these, threads cannot be stopped unnoticed or no result gets out. Without any other call a check
// still ends with a result, if only with a gap. So a call that is missing here costs a good reason at most.
static const struct {
    long number, arguments[ARGUMENT_REGISTERS];
} essential_calls[] = {
    {SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}},
    {SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}},
    {SYS_getsockopt, {3, SOL_SOCKET, SO_PEERCRED}},
    {SYS_futex, {0, FUTEX_WAIT_PRIVATE}},
    {SYS_read, {3}},
    {SYS_close, {3}},
    {SYS_fstat, {3}},
    {SYS_getdents64, {3}},
    {SYS_connect, {3}},
    {SYS_sendto, {3}},
    {SYS_ppoll, {0}},
    {SYS_getpid, {0}},
    {SYS_gettid, {0}},
    {SYS_rt_sigaction, {SIGSEGV}},
    {SYS_rt_sigprocmask, {SIG_SETMASK}},
    {SYS_restart_syscall, {0}},
};

// With NULL, by the filters that there are.
static bool forbids_checks(const struct sock_fprog *filter) {
    for (size_t i = 0; i < COUNT_OF(essential_calls); i++) {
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

void sandbox_prepare(const struct sock_fprog *filter) {
    if (lock_any_held() || (filter && !filter->filter)) return;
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
