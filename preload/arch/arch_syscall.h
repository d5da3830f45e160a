// The system call instruction, the size of a page, and the start of a task that libc does not know of.
#pragma once

#include <stdint.h>

enum { PAGE_BYTES_MIN = 4096, HUGE_PAGE_BYTES = 2 << 20, ARGUMENT_REGISTERS = 6 };

// A failure is returned as -errno. The rest of the library goes through os/syscall.h.
static inline long arch_syscall(long number, const long arguments[ARGUMENT_REGISTERS]);

// Makes the clone call. The child calls run(argument) on the stack below `top`, and exits.
long arch_clone(long flags, void *top, void *child_tid, void *tls, void (*run)(void *), void *argument);

// For each turn of a loop that waits for another core.
static inline void arch_relax(void);

// It defines ARCH_AUDIT, PAGE_BYTES, which may be no constant, and ADDRESS_BITS_MAX.
#include "machine_syscall.h"
