// A system call's result overwrites its number. This finds the number again, from the code that loaded it.
// For signal handlers.
#pragma once

#include "arch_call.h"

#include <stdint.h>

// `instruction` made the call, with this stack pointer.
long call_number_before(uintptr_t instruction, uintptr_t sp);

bool call_instruction_is_cancellable(uintptr_t instruction);
