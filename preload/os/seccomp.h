// Tells what a seccomp filter would do to a system call, by running it.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

struct seccomp_call {
    int number;
    uint64_t arguments[6];
};

// True if it would kill the caller or raise SIGSYS. An error return does no harm.
bool seccomp_is_fatal(const struct sock_fprog *filter, const struct seccomp_call *call);
