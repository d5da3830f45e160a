// A system call's result overwrites its first argument. This finds that again, from the code that loaded it.
// For signal handlers.
#pragma once

#include "arch_call.h"

// `instruction` made the call, and left these registers. CALL_UNKNOWN if the code does not tell.
long call_first_argument_before(const uint32_t *instruction, const unsigned long long *registers,
                                uintptr_t sp);
