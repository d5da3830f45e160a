// Moves runs of spans that are mostly garbage to a file, mapped at the same addresses.
//
// The steps are: propose, prepare, write (the program runs), and commit each slice (the world is stopped).
// Committing compares the file with memory, so no step has to be right about what is garbage.
#pragma once

#include "base/vector.h"
#include "threads/world.h"

// All zeros to begin with, and after spill_free().
struct spill {
    VECTOR(struct range) runs;
    struct range staging; // where the file is mapped; its start moves on as slices are committed
    void *reservation;
    const char *fault; // why writing failed
    bool written;
    size_t next_run;
    struct range committed; // by the last spill_commit()
};

// In address order.
void spill_propose(struct spill *spill, struct range span);

// False if nothing is to be written.
bool spill_prepare(struct spill *spill);
// May be called in a helper process.
void spill_write(void *spill);

// Readies the next slice. False if there is none.
bool spill_next_slice(struct spill *spill);
// `world` is NULL if it could not be stopped.
void spill_commit(struct spill *spill, const struct world *world);
// After the world has resumed: drops the slice from the page cache.
void spill_evict(const struct spill *spill);

void spill_free(struct spill *spill);

// Says, once in a process, why leaks stay in memory.
void spill_give_notice(const char *why);
