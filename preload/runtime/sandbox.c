#include "runtime/sandbox.h"

#include "cycle/collector.h"
#include "heap/density.h"
#include "os/lock.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "runtime/channel.h"
#include "runtime/check.h"
#include "runtime/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

// What a check calls beyond what any allocator does, with the arguments that filters look at.
static const struct seccomp_call calls[] = {
    {SYS_openat, {(uint64_t)AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}},
    {SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}},
    {SYS_ioctl, {3, FIONREAD}},
    {SYS_ioctl, {3, _IOWR('f', 16, char[96])}},
    {SYS_clone, {CLONE_VM | CLONE_SETTLS | CLONE_UNTRACED}},
    {SYS_fcntl, {3, F_GETFD}},
};
static const int plain_calls[] = {SYS_read,
                                  SYS_write,
                                  SYS_close,
                                  SYS_fstat,
                                  SYS_readlink,
                                  SYS_getdents64,
                                  SYS_pread64,
                                  SYS_connect,
                                  SYS_sendto,
                                  SYS_shutdown,
                                  SYS_getsockopt,
                                  SYS_setsockopt,
                                  SYS_getpid,
                                  SYS_getppid,
                                  SYS_gettid,
                                  SYS_geteuid,
                                  SYS_getrlimit,
                                  SYS_mremap,
                                  SYS_mprotect,
                                  SYS_mincore,
                                  SYS_futex,
                                  SYS_pipe2,
                                  SYS_tee,
                                  SYS_wait4,
                                  SYS_sysinfo,
                                  SYS_rt_sigaction,
                                  SYS_rt_sigprocmask,
                                  SYS_rt_sigpending,
                                  SYS_rt_tgsigqueueinfo,
                                  SYS_sched_getaffinity,
                                  SYS_restart_syscall};

static bool would_kill_a_check(const struct sock_fprog *filter) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (seccomp_is_fatal(filter, &calls[i])) return true;
    for (size_t i = 0; i < COUNT_OF(plain_calls); i++)
        if (seccomp_is_fatal(filter, &(struct seccomp_call){.number = plain_calls[i]})) return true;
    return false;
}

void sandbox_prepare(const struct sock_fprog *filter) {
    if (!process.active || process.sandboxed || lock_any_held() || !process_is_ours()) return;
    if (filter && !would_kill_a_check(filter)) return;
    collector_hold(true);
    check_decline(LEAKS_SANDBOXED);
    process.sandboxed = true;
    density_stop_sampling();
}
