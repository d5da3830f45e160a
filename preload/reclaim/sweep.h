// Applies a cycle's findings to the live heap, a little at a time, while the program runs.
//
// A slot may have been freed and used again since the world was stopped. So one cycle only sets
// WORD_SUSPECT, which malloc and free both wipe, and the next frees what is still suspect and unreachable.
// Spilling is safe whatever the block has become, and acts on the first suspicion.
#pragma once

#include "reclaim/findings.h"
#include "reclaim/spill.h"

// All zeros but for the first three.
struct sweep {
    struct findings *findings;
    struct spill *spill;      // NULL to free
    size_t exempt_site_count; // when the world was stopped
    size_t offset;
    size_t unreachable_bytes; // so far
    size_t freed_bytes;
    bool new_suspects;
};

// False when all is done.
bool sweep_step(struct sweep *sweep);
