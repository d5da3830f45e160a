// What the library knows of the process that it runs in, and whether it may act there.
#pragma once

#include "prelude/compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { COMMAND_BYTES_MAX = 2 * PATH_MAX };

enum process_phase {
    PROCESS_STARTING,  // only allocation works
    PROCESS_PASSIVE,   // the library was loaded too late to be the allocator, or under Valgrind
    PROCESS_SANDBOXED, // it allocates, but a seccomp filter leaves it no way to make a check
    PROCESS_RUNNING,
    PROCESS_CHECKED, // the last check is made
};

// Written at start and in a forked child, but for the phase and the flags.
struct process {
    _Atomic(enum process_phase) phase;
    int pid;
    bool under_valgrind;
    bool is_go;
    bool own_malloc;      // something before us defines malloc
    bool malloc_called;   // which may merely pass the calls on
    bool second_heap;     // it uses an allocator beside ours, which no scan sees into
    bool plain_operators; // the program has replaced neither operator new nor delete

    size_t command_size;
    char command[COMMAND_BYTES_MAX]; // the executable's path and the arguments, each ending in NUL
};

extern HIDDEN struct process process;

// The library is the allocator, and wraps what it has to.
static inline bool process_is_attached(void) {
    return process.phase >= PROCESS_SANDBOXED;
}

// False in a vfork child, or in any other that shares or copied our memory without telling us.
bool process_is_ours(void);

// The calling thread may take the pause lock, and stop the world.
bool process_may_pause(void);

// Another allocator serves the program, so there is nothing to check.
static inline bool process_bypasses_malloc(void) {
    return process.own_malloc && !process.malloc_called;
}

void process_describe(void);

// Setuid or the like: the environment is not to be believed.
bool process_is_privileged(void);
// From the environment that the process began with. It works before any constructor.
const char *process_variable(const char *name);
// The value of "NAME=value" if it has that name, or NULL.
const char *variable_value(const char *entry, const char *name);

// Joins the path and the arguments, cut to fit. Returns the size.
size_t command_pack(char command[COMMAND_BYTES_MAX], const char *path, char *const arguments[]);

// The library's file, as the loader was given it.
const char *process_library_path(void);
