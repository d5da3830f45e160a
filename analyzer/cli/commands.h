// The subcommands. Each returns its exit status. One that sets `error` has it printed by main().
#pragma once

#include "cli/options.h"

typedef int command_function(const struct options *options, GError **error);

command_function command_run, command_check, command_watch, command_report, command_diff, command_why;
