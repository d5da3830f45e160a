// How the process is linked: whose allocator it calls, and seeing to it that nobody reaches libc's.
#pragma once

#include <stdbool.h>

struct linkage {
    bool after_libc;    // the library was loaded by dlopen, too late to be the allocator
    bool own_malloc;    // a module before the library defines malloc
    bool own_operators; // or operator new or delete; or a later one does, that is no runtime or allocator
};

struct linkage linkage_inspect(void);

// Makes libc's own symbols for the malloc family name ours. A library that is loaded with RTLD_DEEPBIND,
// and a dlsym() on libc's handle, would otherwise hand our blocks to libc's free.
void linkage_redirect_libc(void);
