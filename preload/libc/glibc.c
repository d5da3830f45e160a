#include "libc/glibc.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "libc/symbols.h"

enum { RECORD_BYTES_MAX = 8 << 10 }; // glibc's, of a thread

extern void *initial_stack SYMBOL(__libc_stack_end);
__attribute__((weak)) const char *describe_error(int number) SYMBOL(strerrordesc_np); // from 2.32 on

_Atomic bool glibc_was_asked_for_thread;

// A function's address may be that of a stub in the program, but a string is its module's own.
bool glibc_find_image(struct image *image) {
    return image_find((uintptr_t)gnu_get_libc_version(), image);
}

bool glibc_owns(const struct link_map *map) {
    static const char *const parts[] = {"libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(symbols_module_name(map), parts[i]) == 0) return true;
    return false;
}

const char *glibc_describe_error(int number) {
    const char *text = describe_error ? describe_error(number) : NULL;
    return text ? text : "the system refused";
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

static size_t distance_from_thread_pointer(const void *variable) {
    return (size_t)labs((long)((uintptr_t)variable - thread_pointer()));
}

size_t glibc_tls_reach(void) {
    static THREAD_LOCAL char anchor;
    return ROUND_UP(MAX(distance_from_thread_pointer(&anchor), distance_from_thread_pointer(&errno)),
                    PAGE_BYTES_MIN) +
           RECORD_BYTES_MAX;
}

// The loader exports this for the sanitizers, which have the same question.
static size_t static_tls_bytes(void) {
    struct image loader;
    void (*tell)(size_t * size, size_t * alignment) =
        image_find(_r_debug.r_brk, &loader)
            ? symbols_find_function(loader.map, "_dl_get_tls_static_info", NULL)
            : NULL;
    size_t size = 0, alignment = 0;
    if (tell) tell(&size, &alignment);
    return size + alignment;
}

size_t glibc_bytes_above_thread_pointer(void) {
    static _Atomic size_t known;
    if (!known) known = TLS_LIES_ABOVE ? static_tls_bytes() : RECORD_BYTES_MAX;
    return known;
}

uintptr_t glibc_thread_pointer_of(uintptr_t id) {
    return id + (thread_pointer() - pthread_self());
}
