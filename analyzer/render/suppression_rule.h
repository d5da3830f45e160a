// Writes the rule that --gen-suppressions offers for a leak.
#pragma once

#include "analysis/stack.h"

// In Valgrind's dialect, which can name a whole stack. Several lines, each ending in a newline, with no
// control characters besides. The caller frees it.
char *suppression_rule_for(const struct stack *stack, const char *id);
