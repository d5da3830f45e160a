// Roots that a scan has been told about: through the API, or by the wrappers of calls that leave a pointer
// with the kernel.
#pragma once

#include "roots/root_words.h"

// False if memory is short.
bool declared_add_range(struct range range);
// Removes one that starts there. If `range.end` is not 0, it must match too.
void declared_remove_range(struct range range);

// The kernel keeps `value` for this message queue, in place of any earlier one. False if memory is short.
bool declared_hold_for_queue(int queue, const void *value);

// A signal of this number is being queued with a pointer into the heap. Takes no lock.
void declared_note_signal(int signal, bool to_thread);

// The program is making an io_uring that need have neither a descriptor nor a mapping of the kernel's, so
// that no scan could tell whether it is still there. Takes no lock.
void declared_note_hidden_queue(void);

// ---- In a stopped world ----

bool declared_any_hidden_queue(void);

// Adds the ranges, and the roots among heap/notes.h.
void declared_capture(struct root_words *words);

// True if one of the ranges has all of this one.
bool declared_covers(struct range range);

// The signals that have ever been noted.
uint64_t declared_signals(bool to_thread);
