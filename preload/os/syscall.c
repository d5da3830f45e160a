#include "os/syscall.h"

#include "os/seccomp.h"

#include <errno.h>

long syscall_make(long a, long b, long c, long d, long e, long f, long number) {
    const long arguments[] = {a, b, c, d, e, f};
    return seccomp_would_kill(number, arguments) ? -EPERM : arch_syscall(number, arguments);
}

long syscall_result_to_errno(long result) {
    if (!syscall_failed(result)) return result;
    errno = (int)-result;
    return -1;
}
