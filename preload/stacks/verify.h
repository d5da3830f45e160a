// Compares a captured stack with libunwind's own walk, and prints a line to stderr if they differ.
#pragma once

#include "stacks/readable.h"
#include "stacks/stacks.h"

// Needs the lock.
void verify_stack(stack_id id, enum leaks_allocator allocator, unsigned depth, struct stack_origin origin,
                  struct readable *readable);
