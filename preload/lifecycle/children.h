// Tells the launcher of the programs that this one starts. Safe in a vfork child, and on a small stack.
#pragma once

#include <stdbool.h>

struct program_name {
    const char *path;
    bool search;   // a name without a slash is looked up in PATH
    int directory; // that a relative path starts from, or AT_FDCWD
};

// Returns what children_exec_failed() needs.
bool children_before_exec(struct program_name name, char *const arguments[]);
void children_exec_failed(bool announced);

void children_spawned(int pid, struct program_name name, char *const arguments[]);
// `status` is from wait.
void children_reaped(int pid, int status);
