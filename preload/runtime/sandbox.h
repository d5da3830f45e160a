// A program may install a seccomp filter that kills it for a system call that only a scan would make.
// Such a process is reported as not checked while that is still possible, and then left alone.
#pragma once

#include <linux/filter.h>

// Tells a child that it has inherited such a filter.
#define SANDBOX_VARIABLE "LEAKSWEEP_SANDBOXED"

// To be called just before the filter is installed. NULL stands for strict mode.
void sandbox_prepare(const struct sock_fprog *filter);
