// Learns of the process's seccomp filters, for os/seccomp.h. A filter outlives exec, and cannot be read
// back, so a parent passes its copies on in a variable.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

// Before the library's first system call. Only the first call does anything.
void filters_inherit(void);

// Just before the filter is installed. NULL stands for strict mode.
void filters_add(const struct sock_fprog *filter);

// Some filter could not be kept, or passed on. Only what any allocator does is safe then.
bool filters_are_unknown(void);

// "NAME=value" for a child's environment, or NULL.
const char *filters_entry(void);
