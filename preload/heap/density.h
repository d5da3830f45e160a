// Predicts whether the program will fill a class's next span. Huge pages are faster than small ones, but
// would make the untouched parts of a span take memory. All calls need the class's lock.
#pragma once

#include "heap/block.h"

bool density_expects_filled(unsigned class_id);

void density_note_added(unsigned class_id, const struct span *span, bool expected_filled);
void density_note_removed(unsigned class_id);
