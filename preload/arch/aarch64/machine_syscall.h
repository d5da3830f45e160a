// For arch_syscall.h alone.
#pragma once

#include <linux/audit.h>
#include <unistd.h>

// A kernel has pages of 4, 16 or 64 KiB. The loader knows which before any of our code runs.
#define PAGE_BYTES ((size_t)getpagesize())
enum { ADDRESS_BITS_MAX = 48 };
#define ARCH_AUDIT AUDIT_ARCH_AARCH64

static inline long arch_syscall(long number, const long arguments[ARGUMENT_REGISTERS]) {
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
}

static inline void arch_relax(void) {
    __asm__ volatile("yield");
}
