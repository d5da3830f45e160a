// Tells the stack depot which stacks are in use, when it asks.
#pragma once

// For stacks_on_growth().
void pruning_run(void);
