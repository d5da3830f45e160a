#include "libc/next.h"

#include "libc/glibc.h"
#include "libc/module_list.h"
#include "libc/symbols.h"

#include <dlfcn.h>
#include <errno.h>

extern HIDDEN struct next __start_next_definitions[], __stop_next_definitions[];

// dlsym gives the oldest version of a function before glibc 2.36, and leaves an error for the program to find
// if there is none. So it is asked only about other modules than glibc's.
static void *find_from(const struct link_map *map, struct next *next, bool in_glibc_alone) {
    for (; map; map = module_list_next(map)) {
        if (!symbols_find_export(map, next->name, NULL) && symbols_can_be_searched(map)) continue;
        void *function = glibc_owns(map) ? symbols_find_function(map, next->name, next->version) : NULL;
        next->in_libc = function != NULL;
        if (function || !in_glibc_alone) return function ? function : dlsym(RTLD_NEXT, next->name);
    }
    return NULL;
}

// If the library was loaded late, libc comes before it.
void *next_find(struct next *next) {
    struct image library;
    void *function = next->function;
    if (!function && image_find((uintptr_t)next_find, &library))
        function = find_from(module_list_next(library.map), next, false);
    if (!function) function = find_from(module_list_first(), next, true);
    next->function = function;
    return function;
}

static long unavailable(void) {
    errno = ENOSYS;
    return -1;
}

void *next_look_up(struct next *next) {
    void *function = next_find(next);
    return function ? function : (void *)unavailable;
}

void next_look_up_all(void) {
    for (struct next *next = __start_next_definitions; next < __stop_next_definitions; next++)
        next_find(next);
}
