#include "libc/next.h"

#include "libc/glibc.h"
#include "libc/symbols.h"

#include <dlfcn.h>

extern HIDDEN struct next __start_next_definitions[], __stop_next_definitions[];

// dlsym tells which module comes next, but before glibc 2.36 it gives the oldest version of a function.
// dlvsym would pass over other preloaded libraries, whose functions have no version.
void *next_look_up(struct next *next) {
    struct image libc;
    void *function = dlsym(RTLD_NEXT, next->name);
    next->in_libc = glibc_find_image(&libc) && !range_is_empty(image_segment_at(&libc, (uintptr_t)function));
    void *versioned = next->in_libc ? symbols_find_function(libc.map, next->name, next->version) : NULL;
    if (versioned) function = versioned;
    next->function = function;
    return function;
}

void next_look_up_all(void) {
    for (struct next *next = __start_next_definitions; next < __stop_next_definitions; next++)
        next_function(next);
}
