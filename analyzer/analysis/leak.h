// Sites, leaks and misuses, merged over all processes, and the verdict on each.
#pragma once

#include "analysis/stack.h"
#include "read/baseline_file.h"
#include "read/suppression_file.h"

// A block that several leaks hold counts under the one whose status comes first here.
enum leak_status { LEAK_NEW, LEAK_KNOWN, LEAK_SUPPRESSED, LEAK_OUT_OF_SCOPE, LEAK_STATUS_COUNT };

enum { LEAK_ID_SIZE = 9 }; // eight hex digits and NUL

// One stack in the same modules, with its totals over all processes. Sites may share an id.
struct site {
    uint32_t index; // counts from 0 in the order of first use, for tables on the side
    char id[LEAK_ID_SIZE];
    struct stack stack;
    // Complete in the sites that result_all_sites() returned; `reclaimed` and `temporaries` always.
    struct leaks_amount reachable;
    struct leaks_amount lost; // allocated here, whichever leak they count under
    struct leaks_amount reclaimed;
    struct leaks_amount temporaries;
    uint64_t allocations;
};

// Why a baseline entry stands for a leak. docs/formats.md explains each.
enum match_reason {
    MATCH_ADDRESSES,
    MATCH_SIZE,
    MATCH_FILE,
    MATCH_PROGRAM,
    MATCH_ANY_CALLER,
    MATCH_HIDDEN_TOTAL,
    MATCH_HIDDEN_SIZE,
    MATCH_TWIN,
    MATCH_RECURSION,
    MATCH_ANOTHER_LINE,
    MATCH_TOTAL,
    MATCH_REASON_COUNT,
};

struct match {
    const struct baseline_entry *entry; // or NULL: there is no match
    enum match_reason reason;
    bool is_by_cycle; // the entry names another site of the leak's cycle
    bool gives_id;    // the leak is the first that the entry stands for, and takes on its id
};

struct verdict {
    enum leak_status status;
    const struct rule *rule; // that suppressed it, or NULL
    struct match match;      // of a known leak, or of one that is new for having outgrown its entry
};

// The share that one process has in a leak.
struct leak_hit {
    const struct process *process;
    struct leaks_amount amount;
};

// The blocks of one site that a leak holds, or that are in its cycles.
struct leak_part {
    const struct site *site;
    struct leaks_amount amount;
    bool is_in_cycle; // one that the leak starts at
};

// All lost blocks with an equal stack and an equal verdict.
struct leak {
    char id[LEAK_ID_SIZE];   // that of its site, unless the judge had to tell two leaks apart
    const struct site *site; // of a cycle's sites, the one with the lowest id
    struct verdict verdict;
    struct leaks_amount total;  // with all that it holds
    struct leaks_amount direct; // the blocks that nothing else holds; those in cycles are among them
    uint64_t cycles;            // how many separate cycles
    uint64_t cycle_blocks;      // the blocks in them
    const char *class_name;     // of its C++ objects, or NULL
    GArray *hits;               // struct leak_hit, in the order of the processes
    GArray *parts;              // struct leak_part, largest first, without the direct blocks of `site`
};

struct misuse {
    enum leaks_misuse_kind kind;
    const struct site *site;
    struct verdict verdict;
    uint64_t count;
    GArray *hits; // struct leak_hit, whose `blocks` count the times
};

// "new", "known", "suppressed", "out-of-scope".
const char *leak_status_name(enum leak_status status);

void leak_free(struct leak *leak);

// Adds to the last hit if that is of the same process.
void leak_hits_add(GArray *hits, const struct process *process, struct leaks_amount amount);

// For sorting.
static inline int larger_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}
