// Pointers that the kernel holds for the program: in epoll sets, timers and pipes. For a stopped world.
#pragma once

#include "roots/root_words.h"
#include "threads/world.h"

// The thread is one with the program's descriptor table. Returns a set of enum leaks_gap.
uint32_t kernel_roots_capture(struct root_words *words, const struct stopped_thread *thread);
