// The command as the launcher's child: it starts as it would have without us, and gets our signals.
// Orphans of its tree become our children, so that none can outlive it unseen.
#pragma once

#include "read/failure.h"

#include <signal.h>

struct child {
    pid_t pid;
    int signals; // a descriptor that is readable when child_attend() has work
    bool has_ended;
    int status;         // as a shell gives it
    bool interrupted;   // a signal came after its end
    bool has_survivors; // we have other children still
    sigset_t inherited_mask;
};

// `status` is from wait.
typedef void death_handler(pid_t pid, int status, void *context);

// Returns 0, or the exit status for the failure.
int child_start(struct child *child, char **arguments, char **environment, GError **error);

// Passes signals on, and reaps whoever has ended. Each goes to the handler.
void child_attend(struct child *child, death_handler *on_death, void *context);

// Signals act on the launcher again.
void child_release(struct child *child);
