// What libunwind gets in place of some of libc's functions. The program may use it too, and is then passed
// through.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Redirects the imports of the module at that address. On the side stack; only the first call does anything.
bool stand_ins_install(uintptr_t in_libunwind);
