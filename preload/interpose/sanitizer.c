// AddressSanitizer and ThreadSanitizer must be the allocator, and the first refuses to start behind a
// preloaded library. Each asks for its default options before anything else runs. That is our cue to start
// the program again without us; the launcher then lists it as not checked.

#include "libc/glibc.h"
#include "os/syscall.h"
#include "procfs/self.h"

EXPORT const char *__asan_default_options(void);
EXPORT const char *__tsan_default_options(void);

// The sanitizer is not ready for the libc functions that it wraps, so this calls none.
static const char *skip(const char *text, const char *prefix) {
    while (*prefix && *text == *prefix) text++, prefix++;
    return *prefix ? NULL : text;
}

// Blanks separate the entries, so an entry is removed by blanking it.
static bool remove_library(char *list) {
    bool removed = false;
    for (char *entry = list, *at = list; *at; at++) {
        if (*at == ':' || *at == ' ') entry = at + 1;
        const char *end = at == entry || at[-1] == '/' ? skip(at, "libleaksweep.so") : NULL;
        if (!end || (*end && *end != ':' && *end != ' ')) continue;
        for (volatile char *letter = entry; letter < end; letter++) *letter = ' ';
        removed = true;
    }
    return removed;
}

static const char *restart_without_library(void) {
    static char path[PATH_MAX];
    char **arguments = glibc_initial_arguments();
    char **environment = glibc_initial_environment();
    bool removed = false;
    for (char **entry = environment; *entry; entry++) {
        char *list = (char *)skip(*entry, "LD_PRELOAD=");
        removed |= list && remove_library(list);
    }
    if (removed && self_read_executable_link(path) > 0) SYSCALL(execve, path, arguments, environment);
    return "";
}

const char *__asan_default_options(void) {
    return restart_without_library();
}

const char *__tsan_default_options(void) {
    return restart_without_library();
}
