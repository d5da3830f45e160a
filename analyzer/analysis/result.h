// What a recording comes to: its sites and leaks, merged over all processes, judged and added up.
#pragma once

#include "analysis/stack.h"

enum exit_status {
    STATUS_CLEAN = 0,
    STATUS_NEW_LEAKS = 23,
    STATUS_UNCHECKED = 24,
    STATUS_OWN_ERROR = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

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

struct verdict {
    enum leak_status status;
    void *cause; // the judge's own: the rule or baseline entry that matched, or NULL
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
    struct leaks_amount total;           // with all that it holds
    struct leaks_amount direct;          // the blocks that nothing else holds; those in cycles are among them
    uint64_t cycles;                     // how many separate cycles
    uint64_t cycle_blocks;               // the blocks in them
    const struct leaks_amount *outgrown; // its baseline entry's, if it is new for having grown; or NULL
    const char *class_name;              // of its C++ objects, or NULL
    GArray *hits;                        // struct leak_hit, in the order of the processes
    GArray *parts; // struct leak_part, largest first, without the direct blocks of `site`
};

struct misuse {
    enum leaks_misuse_kind kind;
    const struct site *site;
    struct verdict verdict;
    uint64_t count;
    GArray *hits; // struct leak_hit, whose `blocks` count the times
};

struct judge;    // analysis/judge.h
struct timeline; // the scans of `watch`

struct result {
    const struct recording *recording;
    struct symbolizer *symbolizer;
    struct judge *judge;             // or NULL: all is new
    const struct timeline *timeline; // or NULL
    GPtrArray *leaks;                // struct leak *: by status, then largest first
    GPtrArray *misuses;              // struct misuse *: by status, then most frequent first
    GPtrArray *unchecked;            // const struct process *: those that count against the verdict
    GPtrArray *reclaimed;            // const struct site *: those with any, most bytes first
    GPtrArray *temporaries;          // const struct site *: those with any, most blocks first
    struct {
        uint64_t leaks;
        struct leaks_amount amount;
    } totals[LEAK_STATUS_COUNT];
    uint64_t new_misuses;
    uint64_t known_unchecked; // processes that the baseline excuses
    uint64_t checked;         // processes
    struct leaks_amount reachable;
    struct site_table *site_table; // private
};

// Symbolizes only the sites that have lost, reclaimed or temporary blocks, or a misuse. The arguments must
// outlive the result. One symbolizer may serve many results.
struct result *result_new(const struct recording *recording, struct symbolizer *symbolizer,
                          struct judge *judge);
void result_free(struct result *result);

// Symbolize on demand. The array (const struct site *, by index) belongs to the result.
const struct site *result_site(const struct result *result, const struct process *process, uint32_t index);
const GPtrArray *result_all_sites(const struct result *result);
// Those with reachable blocks, most bytes first. The caller frees the array.
GPtrArray *result_reachable_sites(const struct result *result);

struct leaks_amount result_reclaimed(const struct result *result);

// Whether a process was not checked, or --only left nothing to judge.
bool result_is_incomplete(const struct result *result);

// 23, 24 or 0. The command's own status is a matter for `run`.
int result_exit_status(const struct result *result, bool allow_unchecked);

// "new", "known", "suppressed", "out-of-scope".
const char *leak_status_name(enum leak_status status);
