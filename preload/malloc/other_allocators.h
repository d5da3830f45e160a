// A program may be linked with a shared allocator, and use its own calls beside malloc. Those calls are
// pointed at malloc/other_calls.h. Exporting them instead would mislead programs that look for an allocator
// by one of its names.
#pragma once

// At start. Each of these allocators registers an exit or fork handler, so that comes before its users run.
void other_allocators_take_over(void);

// Sets process.second_heap if a module that is loaded now makes calls that we do not serve, so that its
// blocks are not all ours. The list of modules must hold still.
void other_allocators_note_unserved(void *unused);
