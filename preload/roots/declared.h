// Ranges that a scan has been told about: through the API, or by the program's calls to madvise.
#pragma once

#include "roots/root_words.h"

// False if memory is short.
bool declared_add_range(struct range range);
// Removes one that starts there. If `range.end` is not 0, it must match too.
void declared_remove_range(struct range range);

// A child would not get this memory as it is.
void declared_note_uninherited(struct range range);

// ---- In a stopped world ----

// Adds the ranges, and the roots among heap/notes.h.
void declared_capture(struct root_words *words);

// False if a snapshot would lack memory that cannot be copied out instead.
bool declared_allow_snapshot(void);
bool declared_is_uninherited(struct range range);
