// Follows the programs that this one starts, for the launcher. Safe in a vfork child.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Reads what is to be passed on.
void children_start(void);
// Takes what a parent added out of `environ`, so that the program finds what it was given.
void children_hide_additions(void);

// How many bytes children_environment() needs: 0 if the environment will do as it is.
size_t children_environment_bytes(char *const environment[]);
char **children_environment(char *const environment[], void *room);

// The environment for a child, with the library's variables. It lives in the caller's frame.
#define CHILD_ENVIRONMENT(environment)                                                                       \
    (children_environment_bytes(environment)                                                                 \
         ? children_environment(environment, __builtin_alloca(children_environment_bytes(environment)))      \
         : (char **)(environment))

// `search` says that a name without a slash is looked up in PATH. Returns what children_exec_failed() needs.
bool children_before_exec(const char *path, bool search, char *const arguments[]);
void children_exec_failed(bool announced);

void children_spawned(int pid, const char *path, bool search, char *const arguments[]);
// `status` is from wait.
void children_reaped(int pid, int status);
