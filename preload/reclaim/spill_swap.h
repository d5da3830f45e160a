// Exchanges a slice of the heap for its copy in a spill file, and back, without the program's being able to
// tell. For a stopped world.
#pragma once

#include "safepoint/world.h"

// NULL if the slice may be exchanged now. Otherwise why not, which is "" for a reason that will pass.
const char *spill_swap_obstacle(const struct world *world, struct range slice);

// Brings the file's copy at `staged` up to date, and moves it over the slice.
bool spill_swap_out(struct range slice, uintptr_t staged);

// Makes the spilled units that the range touches anonymous memory again. Advice, locks and userfaultfd treat
// a file's pages differently.
void spill_swap_in(struct range range);
