// Raw system calls. They leave errno alone, are no cancellation points and pass through nobody's wrappers,
// so they may be called anywhere. A failure is returned as -errno.
#pragma once

#include <stdbool.h>
#include <sys/syscall.h>

static inline long syscall_raw(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

// SYSCALL(read, fd, buffer, size)
#define SYSCALL(...) SYSCALL_PADDED(SYS_##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                                        \
    syscall_raw(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool syscall_failed(long result) {
    return (unsigned long)result > -4096UL;
}
