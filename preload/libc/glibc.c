#include "libc/glibc.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>

extern void *initial_stack SYMBOL(__libc_stack_end);

// A function's address may be that of a stub in the program, but a string is its module's own.
bool glibc_find_image(struct image *image) {
    return image_find((uintptr_t)gnu_get_libc_version(), image);
}

bool glibc_is_at_least(const char *version) {
    return strverscmp(gnu_get_libc_version(), version) >= 0;
}

uintptr_t glibc_initial_stack(void) {
    return (uintptr_t)initial_stack;
}

// The stack begins with the number of arguments, and then has the two lists.
char **glibc_initial_arguments(void) {
    return (char **)initial_stack + 1;
}

char **glibc_initial_environment(void) {
    return glibc_initial_arguments() + *(long *)initial_stack + 1;
}

size_t glibc_static_tls_bytes(void) {
    static THREAD_LOCAL char anchor;
    uintptr_t lowest = MIN((uintptr_t)&anchor, (uintptr_t)&errno);
    return ROUND_UP(thread_pointer() - lowest, PAGE_BYTES) + PAGE_BYTES;
}
