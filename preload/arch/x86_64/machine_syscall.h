// For arch_syscall.h alone.
#pragma once

#include <linux/audit.h>

enum { PAGE_BYTES = PAGE_BYTES_MIN, ADDRESS_BITS_MAX = 47 };
#define ARCH_AUDIT AUDIT_ARCH_X86_64

static inline long arch_syscall(long number, const long arguments[ARGUMENT_REGISTERS]) {
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void arch_relax(void) {
    __builtin_ia32_pause();
}
