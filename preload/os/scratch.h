// A few pages for code that may run on a tiny stack and may take no lock, such as a child between vfork and
// exec. They must never hold the only pointer to a block, and must be given back before an exec.
#pragma once

enum { SCRATCH_BYTES = 16 << 10 };

// NULL if memory is short.
void *scratch_take(void);
void scratch_give_back(void *scratch);
