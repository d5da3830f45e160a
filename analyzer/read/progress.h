// A line on stderr that shows long work. It appears only on a terminal, once a task has taken a moment.
#pragma once

#include <stdint.h>

// Cheap enough to call for every few thousand items. `task` reads like "Reading symbols". With a
// `total` of 0, the line shows the time so far.
void progress_show(const char *task, uint64_t done, uint64_t total);
// Erases the line. Call it before printing anything else.
void progress_clear(void);
