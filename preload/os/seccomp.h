// A seccomp filter may kill the program for a system call that only the library makes. So the library keeps
// a copy of each filter that it sees installed, and runs them on each call of its own. Callable anywhere.
#pragma once

#include "arch_syscall.h"
#include "prelude/compiler.h"

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

struct seccomp_filter {
    const struct seccomp_filter *next;
    size_t count;
    struct sock_filter steps[];
};

// The latest first.
extern HIDDEN const struct seccomp_filter *_Atomic seccomp_filters;

// The filter is not copied. It counts for every thread from now on.
void seccomp_add(struct seccomp_filter *filter);

// False if no call makes it kill or raise SIGSYS. An error return does no harm.
bool seccomp_can_kill(const struct sock_filter *steps, size_t count);
bool seccomp_kills(const struct sock_filter *steps, size_t count, long number,
                   const long arguments[ARGUMENT_REGISTERS]);

bool seccomp_allows(const struct sock_filter *steps, size_t count, long number,
                    const long arguments[ARGUMENT_REGISTERS]);

bool seccomp_any_kills(long number, const long arguments[ARGUMENT_REGISTERS]);
static inline bool seccomp_would_kill(long number, const long arguments[ARGUMENT_REGISTERS]) {
    return UNLIKELY(seccomp_filters) && seccomp_any_kills(number, arguments);
}
