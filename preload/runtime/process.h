// What the library knows of the process that it runs in. Written at start and in a forked child.
#pragma once

#include "os/compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { COMMAND_BYTES_MAX = 2 * PATH_MAX };

struct process {
    int pid;
    bool started;
    bool active;            // false if the library was loaded too late to be the allocator
    bool privileged;        // setuid or the like: the environment is not to be believed
    bool own_malloc;        // something before us defines malloc
    bool malloc_called;     // which may merely pass the calls on
    bool plain_operators;   // the program has replaced neither operator new nor delete
    _Atomic bool sandboxed; // a system call that a scan needs would kill the process
    _Atomic bool finished;  // the last check is made
    char **environment;     // as the process began with it

    size_t command_size;
    char command[COMMAND_BYTES_MAX]; // the executable's path and the arguments, each ending in NUL
};

extern HIDDEN struct process process;

// False in a vfork child, or in any other that shares or copied our memory without telling us.
bool process_is_ours(void);

// These read the initial stack, so they work before any constructor.
char **process_initial_arguments(void);
char **process_initial_environment(void);
void process_describe(void);
const char *process_variable(const char *name);

// Joins the path and the arguments, cut to fit. Returns the size.
size_t command_pack(char command[COMMAND_BYTES_MAX], const char *path, char *const arguments[]);

// The value of "NAME=value" if it has that name, or NULL.
const char *variable_value(const char *entry, const char *name);

// The library's file, as the loader was given it.
const char *process_library_path(void);
