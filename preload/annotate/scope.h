// Scopes of the API: which blocks were allocated since the innermost began.
//
// Beginning one flags every block there is. malloc writes whole side words, so later blocks lack the flag at
// no cost. The blocks that an inner scope flagged are listed, and unflagged when it ends.
#pragma once

#include <stdbool.h>

void scope_begin(void);
// False if there is none, or if memory was short when it began.
bool scope_is_open(void);
void scope_end(void);
