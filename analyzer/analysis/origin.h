// The frame that best names a stack's blocks: the one that asked for them, past any wrapper of malloc.
#pragma once

#include "analysis/stack.h"

// An index into the frames; 0 if there are none.
uint32_t origin_index(const struct stack *stack);
