#include "runtime/next.h"

#include "stacks/image.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

extern HIDDEN struct next __start_next_definitions[], __stop_next_definitions[];

void *next_look_up(struct next *next) {
    struct image libc;
    void *function = dlsym(RTLD_NEXT, next->name);
    next->in_libc = image_find((uintptr_t)gnu_get_libc_version(), &libc) &&
                    !range_is_empty(image_segment_at(&libc, (uintptr_t)function));
    next->function = function;
    return function;
}

void next_look_up_all(void) {
    for (struct next *next = __start_next_definitions; next < __stop_next_definitions; next++)
        next_function(next);
}
