// How the process is linked: whose allocator it calls, and seeing to it that nobody reaches libc's.
#pragma once

#include "prelude/compiler.h"
#include "prelude/range.h"

#include <stdbool.h>

struct linkage {
    bool after_libc;    // the library was loaded by dlopen, too late to be the allocator
    bool own_malloc;    // a module before the library defines malloc
    bool own_operators; // or operator new or delete; or a later one does, that is no runtime or allocator
};

struct linkage linkage_inspect(void);

// A library that is loaded with RTLD_DEEPBIND, and a dlsym() on libc's handle, would hand our blocks to
// libc's free, and install signal handlers behind our back. This makes libc's own symbols name our functions.
// Call it after next_look_up_all().
void linkage_redirect_libc(bool with_malloc);
// Those pages now look as if the program had written them. They are no roots, and full of numbers that pass
// for addresses.
extern HIDDEN struct range linkage_rewritten;

// Gives os/clock.h libc's own clock_gettime.
void linkage_find_clock(void);
