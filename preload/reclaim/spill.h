// Moves runs of spans that are mostly garbage to a file, mapped at the same addresses.
//
// One cycle proposes runs and seals them. The next, which has judged their youngest blocks too, writes them
// while the program runs, and then commits each slice in a stop. Committing compares the file with memory, so
// no step has to be right about what is garbage.
#pragma once

#include "base/vector.h"
#include "safepoint/world.h"

typedef VECTOR(struct range) run_vector;

// One cycle's work. All zeros to begin with, and after spill_free().
struct spill {
    run_vector proposed;
    size_t sealed_passed; // how many of the sealed runs lie below the last proposal

    run_vector runs;      // that are being written
    struct range staging; // where the file is mapped; its start moves on as slices are committed
    void *reservation;
    const char *fault; // why writing failed
    bool written;
    struct range customized[64]; // as the kernel told the writer
    size_t customized_count;
    size_t next_run, next_offset;
    struct range committed; // by the last spill_commit()
};

// In address order.
void spill_propose(struct spill *spill, struct range span, bool segregated);

// Seals what was proposed, and readies what was sealed before. False if nothing is to be written.
bool spill_prepare(struct spill *spill);
// True if something is sealed for the next cycle.
bool spill_is_waiting(void);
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
