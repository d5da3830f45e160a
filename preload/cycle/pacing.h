// Decides, from the heap's growth, when a cycle begins and when the program has to wait for one.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct pacing_input {
    size_t retained_bytes;    // of the heap when the last cycle began, less what that cycle gave back
    size_t root_bytes;        // that it scanned
    size_t unreachable_bytes; // that it found
    size_t headroom;          // before a memory limit
};

// How much the heap may grow before the next cycle.
size_t pacing_step(const struct pacing_input *input);

// How much more memory the process's cgroups allow, or SIZE_MAX. Needs a descriptor and a roomy stack.
size_t pacing_headroom(void);
