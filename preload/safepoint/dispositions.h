// What the program has asked to happen on each signal.
//
// The kernel is given safepoint/handlers.h's entry in place of each of the program's handlers, and in place
// of the default for SIGTERM, SIGINT, SIGHUP and SIGPIPE. The program reads back what it set.
#pragma once

#include "os/signals.h"

struct disposition {
    signal_handler *handler; // may be SIGNAL_DEFAULT
    unsigned flags;
    uint64_t mask;
};

void dispositions_start(signal_handler *entry);
// For a child that is the first process of a namespace, and so outlives those four.
void dispositions_restore_defaults(void);

// For a signal that has reached the entry. The second also resets a handler that is to run only once.
struct disposition dispositions_get(int signal);
struct disposition dispositions_take(int signal);

typedef int sigaction_function(int signal, const struct sigaction *action, struct sigaction *old);
// sigaction(), by way of libc's.
int dispositions_change(sigaction_function *change, int signal, const struct sigaction *action,
                        struct sigaction *old);

// For signal() and its kin, which set the action inside libc. Returns what `old` was to the program.
sighandler_t dispositions_adopt(int signal, sighandler_t old);

// A foreign handler was installed past the wrappers, and so runs without our knowing. libc's own do not
// count.
bool dispositions_is_foreign(int signal, const struct signal_action *action);

// Asks the kernel about every signal, and tells os/critical.h which are ignored. That matters only once there
// are threads, and the wrappers keep it up to date from then on.
struct dispositions_survey {
    uint64_t wrapped;
    bool any_foreign;
};
struct dispositions_survey dispositions_survey(void);
