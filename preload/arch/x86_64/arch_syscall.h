// The system call instruction, and the start of a task that libc does not know of.
#pragma once

#include <linux/audit.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, ARGUMENT_REGISTERS = 6 };
#define ARCH_AUDIT AUDIT_ARCH_X86_64

// A failure is returned as -errno. The rest of the library goes through os/syscall.h.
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

// Makes the clone call. The child calls run(argument) on the stack below `top`, and exits.
long arch_clone(long flags, void *top, void *child_tid, void *tls, void (*run)(void *), void *argument);

// For each turn of a loop that waits for another core.
static inline void arch_relax(void) {
    __builtin_ia32_pause();
}
