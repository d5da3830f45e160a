// A program may be linked with a shared allocator, and use its own calls beside malloc. Those calls are
// pointed at malloc/other_calls.h. Exporting them instead would mislead programs that look for an allocator
// by one of its names.
#pragma once

#include <stdbool.h>

// At start. Each of these allocators registers an exit or fork handler, so that comes before its users run.
// False if the program uses calls that we cannot serve: its blocks are then not all ours.
bool other_allocators_take_over(void);
