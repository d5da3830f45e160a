// Stands between the program and its signal handlers, without its being able to tell.
//
// A handler of ours runs first, to unpark the thread or put the signal off while it holds one of our locks.
// Where the program leaves SIGTERM, SIGINT, SIGHUP or SIGPIPE at the default, ours makes the last check.
#pragma once

#include <signal.h>

void dispositions_start(void);

typedef int sigaction_function(int signal, const struct sigaction *action, struct sigaction *old);
// sigaction(), by way of libc's.
int dispositions_change(sigaction_function *change, int signal, const struct sigaction *action,
                        struct sigaction *old);

// For signal() and its kin, which set the action inside libc. Returns what `old` was to the program.
sighandler_t dispositions_adopt(int signal, sighandler_t old);
