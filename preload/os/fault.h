// Survives reading memory that turns out not to be there: guard pages, and files that were cut short.
// For a stopped world or a snapshot, since it borrows SIGSEGV and SIGBUS.
#pragma once

#include <stdbool.h>

// These nest. Helper threads that start in between are covered too.
void fault_guard_begin(void);
void fault_guard_end(void);

// False if the function faulted, and so was abandoned. It must not hold a lock where it can fault.
bool fault_try(void (*function)(void *), void *argument);
