// Conditions that the checked build (LEAKSWEEP_CHECKED) tests, and other builds only compile.
#pragma once

#include "prelude/compiler.h"

#ifdef LEAKSWEEP_CHECKED
enum { INVARIANTS_ARE_CHECKED = 1 };
#else
enum { INVARIANTS_ARE_CHECKED = 0 };
#endif

#define INVARIANT(condition)                                                                                 \
    (INVARIANTS_ARE_CHECKED && UNLIKELY(!(condition))                                                        \
         ? invariant_failed("leaksweep: broken invariant in " __FILE__ ": " #condition "\n")                 \
         : (void)0)

// Prints the line, and ends the process with SIGABRT. Callable anywhere.
_Noreturn void invariant_failed(const char *line);
