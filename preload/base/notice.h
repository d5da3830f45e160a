// The few lines that the library prints by itself. They never land in a file that the program happened to
// open on descriptor 2.
#pragma once

#include <stdbool.h>

// Remembers what stderr is at start.
void notice_start(void);

// Keeps a copy of stderr on a high descriptor, for programs that close it while they exit.
void notice_keep_descriptor(void);

// A descriptor that may be printed to, or -1.
int notice_descriptor(void);

// False while a write to it would wait, as to a full pipe.
bool notice_is_read(void);

// Prints "leaksweep: WHAT: WHY", unless that would wait. `why` may be NULL.
void notice_print(const char *what, const char *why);
