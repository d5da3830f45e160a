// Tells the stack table which stacks are in use, when it asks.
#pragma once

// On the allocator's slow path, with no lock held.
void pruning_run(void);
