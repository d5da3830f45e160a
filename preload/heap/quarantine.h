// Holds back the first few megabytes of freed blocks.
//
// A dangling pointer keeps whichever block takes over its slot, and so can hide a leak. Short programs, tests
// among them, reuse no slot at all. Long ones pay for this once.
#pragma once

#include "heap/block.h"

// For a small block whose side word is 0. False once the quarantine is over.
bool quarantine_hold(const struct block *block);
void quarantine_end(void);
bool quarantine_is_over(void);
size_t quarantine_bytes(void);

void quarantine_lock(void);
void quarantine_unlock(void);
