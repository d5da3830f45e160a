// The end that `why`, `diff` and `watch` share.
#pragma once

#include "cli/options.h"

// Writes --output and each --report, and prints to stdout, with the subcommand's own text and JSON.
bool answer_deliver(const struct result *result, struct render_override answer, const struct options *options,
                    GError **error);
