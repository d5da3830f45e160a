// The one lock of this layer, and a stack on which its holder does work that needs room.
#pragma once

#include <stdbool.h>

// False in a signal handler that interrupted the holder of any lock, where waiting could last for ever.
bool guard_enter(void);
void guard_leave(void);

// For the reading calls, whose caller may hold the lock already. Pass the result to guard_end_reading().
bool guard_begin_reading(void);
void guard_end_reading(bool entered);

// Calls `work` on the side stack, with signals put off, and restores errno. False if memory is short.
// The program's stack may be nearly full, and words left on it could hide leaks.
bool guard_on_side_stack(void (*work)(void *), void *argument);
// Needs no lock.
bool guard_is_on_side_stack(void);
