// Pointers that the kernel holds for the program: in epoll sets, timers, pipes and queued signals.
// For a stopped world.
#pragma once

#include "roots/root_words.h"
#include "safepoint/world.h"

struct kernel_roots {
    uint32_t gaps; // enum leaks_gap
    bool may_have_userfaultfd;
};

struct kernel_roots kernel_roots_capture(struct root_words *words, const struct world *world);
