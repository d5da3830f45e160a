// The names of enum leaks_outcome, as JSON and baselines spell them.
#pragma once

#include "format/leaks_file.h"

#include <stdbool.h>

// "unknown" for a number from a later release.
const char *outcome_name(uint32_t outcome);
// The reason for not being checked that has this name, in any letter case; or 0.
uint32_t outcome_parse_reason(const char *name);

// True if it comes of what the program is, and not of what happened in one run.
bool outcome_is_lasting(uint32_t outcome);
