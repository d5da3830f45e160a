// Gives a block whose stack is STACK_PENDING its id. See stacks.h.
#pragma once

#include "stacks/stacks.h"

// For a small block. It may have been freed or resized since, and its slot or its span reused.
void pending_resolve(void *start, struct stack_cache *cache);
