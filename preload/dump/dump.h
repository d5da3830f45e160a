// Turns a marked heap into a .leaks file with one process. The file holds nothing of the blocks' contents.
#pragma once

#include "dump/writer.h"
#include "roots/roots.h"

struct dump {
    // What to write.
    struct leaks_process process; // but for the gaps and the time
    const char *command;          // the executable's path and the arguments, each ending in NUL
    size_t command_size;
    const char *rules;               // may be NULL
    const struct leaks_stats *stats; // likewise
    bool with_reachable, with_graph, with_counts;
    bool scope_only; // blocks with WORD_OUT_OF_SCOPE are not lost

    // The outcome. The caller frees the writer's bytes.
    struct writer writer;
    struct leaks_amount lost;
    bool has_news; // a report would say more than that all is well
};

// In a stopped world. False if no block could be reported, so that dump_heap() may be given no roots.
// Otherwise it may narrow the marking down.
bool dump_needs_marks(const struct dump *dump, struct roots *roots);

// Marks from the captured roots, and writes. In the same stop, or in a snapshot of it. If memory is short,
// it says so in the file instead.
void dump_heap(struct dump *dump, struct roots *roots, unsigned cores);

// For a process that was not scanned.
void dump_outcome(struct dump *dump, enum leaks_outcome outcome, int detail);
