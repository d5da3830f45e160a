// Raw system calls. They leave errno alone, are no cancellation points and pass through nobody's wrappers,
// so they may be called anywhere. A failure is returned as -errno.
//
// A call for which the program's seccomp filter would kill it is not made, and fails with EPERM.
#pragma once

#include "arch_syscall.h"
#include "os/kernel_numbers.h"

#include <stdbool.h>

long syscall_make(long a, long b, long c, long d, long e, long f, long number);

// SYSCALL(read, fd, buffer, size)
#define SYSCALL(...) SYSCALL_PADDED(SYS_##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                                        \
    syscall_make((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), number)

static inline bool syscall_failed(long result) {
    return (unsigned long)result > -4096UL;
}

// The result as libc would give it: -1, with errno set, for a failure.
long syscall_result_to_errno(long result);
