// Functions that share their code with one of another name, as identical code folding leaves them. A frame
// there is named after any one of them, so its name may not be the one that another build gives.
#pragma once

#include "analysis/signature.h"

struct twins;

struct twins *twins_new(struct symbolizer *symbolizer);
void twins_free(struct twins *twins);

// Turns such names in the signature of `stack` into gaps, unless it has no others. Returns whether it did.
bool twins_hide(struct twins *twins, const struct stack *stack, struct signature *signature);
