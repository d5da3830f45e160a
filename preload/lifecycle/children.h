// Tells the launcher of the programs that this one starts, before it does. Safe in a vfork child, and on a
// small stack.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct program_name {
    const char *path;
    bool search;   // a name without a slash is looked up in PATH
    int directory; // that a relative path starts from, or AT_FDCWD
};

struct announcement {
    bool made;
    uint64_t ticket; // 0 if it was about this process
};

struct announcement children_before_exec(struct program_name name, char *const arguments[],
                                         char *const environment[]);
void children_exec_failed(struct announcement announcement);

struct announcement children_expect(struct program_name name, char *const arguments[]);
// For system and popen, which do not tell the pid.
struct announcement children_expect_shell(const char *command);

// What became of an expected child. Each `status` is from wait.
void children_spawned(struct announcement announcement, int pid);
void children_not_spawned(struct announcement announcement);
void children_shell_ended(struct announcement announcement, int status);

void children_reaped(int pid, int status);
