#include "process/process.h"

#include "base/text.h"
#include "libc/glibc.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "procfs/self.h"

#include <string.h>
#include <sys/auxv.h>

struct process process;

bool process_is_ours(void) {
    return SYSCALL(getpid) == process.pid;
}

// Only a handler that could not be deferred finds a lock held.
bool process_may_pause(void) {
    return process.phase >= PROCESS_RUNNING && !lock_any_held() && process_is_ours();
}

bool process_is_privileged(void) {
    return getauxval(AT_SECURE) != 0;
}

size_t command_pack(char command[COMMAND_BYTES_MAX], const char *path, char *const arguments[]) {
    size_t size = 0;
    for (const char *text = path; text && size < COMMAND_BYTES_MAX; text = arguments ? *arguments++ : NULL) {
        size_t length = strnlen(text, COMMAND_BYTES_MAX - size - 1);
        memmove(command + size, text, length);
        command[size + length] = '\0';
        size += length + 1;
    }
    return size;
}

void process_describe(void) {
    process.pid = (int)SYSCALL(getpid);
    const char *path =
        self_executable_path(process.command) ? process.command : (const char *)getauxval(AT_EXECFN);
    process.command_size = command_pack(process.command, path ? path : "", glibc_initial_arguments());
}

const char *variable_value(const char *entry, const char *name) {
    const char *rest = text_after(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *process_variable(const char *name) {
    for (char **entry = glibc_initial_environment(); *entry; entry++) {
        const char *value = variable_value(*entry, name);
        if (value) return process_is_privileged() ? NULL : value;
    }
    return NULL;
}

const char *process_library_path(void) {
    struct image image;
    return image_find((uintptr_t)&process, &image) ? image.map->l_name : "";
}
