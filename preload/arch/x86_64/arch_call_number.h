// A system call's result overwrites its number. This finds the number again, from the code that loaded it.
// For signal handlers.
#pragma once

#include "prelude/compiler.h"

#include <stdint.h>

enum { CALL_UNKNOWN = -1 };

// `instruction` made the call, with this stack pointer.
long call_number_before(uintptr_t instruction, uintptr_t sp);
