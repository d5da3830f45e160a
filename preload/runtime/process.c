#include "runtime/process.h"

#include "base/text.h"
#include "os/syscall.h"
#include "stacks/image.h"

#include <string.h>
#include <sys/auxv.h>

extern void *initial_stack __asm__("__libc_stack_end");

struct process process;

bool process_is_ours(void) {
    return SYSCALL(getpid) == process.pid;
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

// The stack begins with the number of arguments, and then has the two lists.
char **process_initial_arguments(void) {
    return (char **)initial_stack + 1;
}

char **process_initial_environment(void) {
    return process_initial_arguments() + *(long *)initial_stack + 1;
}

void process_describe(void) {
    process.pid = (int)SYSCALL(getpid);
    process.privileged = getauxval(AT_SECURE) != 0;
    process.environment = process_initial_environment();
    const char *path = process.command;
    if (SYSCALL(readlink, "/proc/self/exe", process.command, PATH_MAX - 1) <= 0)
        path = (const char *)getauxval(AT_EXECFN);
    process.command_size = command_pack(process.command, path ? path : "", process_initial_arguments());
}

const char *variable_value(const char *entry, const char *name) {
    const char *rest = text_after(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *process_variable(const char *name) {
    for (char **entry = process.environment; *entry && !process.privileged; entry++) {
        const char *value = variable_value(*entry, name);
        if (value) return value;
    }
    return NULL;
}

const char *process_library_path(void) {
    struct image image;
    return image_find((uintptr_t)&process, &image) ? image.map->l_name : "";
}
