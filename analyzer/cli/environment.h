// The environment in which a command loads the library and finds the launcher.
#pragma once

#include "cli/options.h"

struct environment {
    char **variables;
    char *link; // to the library, if LD_PRELOAD cannot hold its own path; or NULL
};

bool environment_make(struct environment *environment, const struct options *options, const char *channel,
                      GError **error);

// Processes that outlive the launcher may go on to exec, and still need the link.
void environment_clear(struct environment *environment, bool is_in_use);
