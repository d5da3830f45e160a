// A program may install a seccomp filter that kills it for a system call that only the library makes. Such a
// call is not made (os/syscall.h). If that leaves no way to make a check and deliver it, the process is
// reported as not checked while that is still possible.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

// To be called just before the filter is installed. NULL stands for strict mode.
void sandbox_prepare(const struct sock_fprog *filter);

// By the filters that were inherited.
bool sandbox_forbids_checks(void);
