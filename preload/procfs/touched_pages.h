// Tells which pages of the calling process hold anything, so that a scan skips the rest of a sparse mapping.
#pragma once

#include "os/memory.h"

struct touched_pages {
    long pagemap;    // a descriptor, unless privileges were dropped
    bool can_search; // the kernel has PAGEMAP_SCAN
    bool swap_in_use;
    bool must_be_asked; // reading an untouched page may wait for userfaultfd, so even small blocks are asked
                        // about
};

void touched_pages_open(struct touched_pages *pages);
void touched_pages_close(struct touched_pages *pages);

// The first run of private pages in `within` that may have been written. It is empty if there is none,
// and may be cut short. Without the page map, swapped pages look untouched; then, if `may_be_swapped`, every
// page counts while there is anything in swap.
struct range touched_pages_next(const struct touched_pages *pages, struct range within, bool may_be_swapped);

// The first run that is in memory, whoever wrote it.
struct range resident_pages_next(struct range within);

// False if the kernel calls every page resident, as gVisor does. Reading a page makes it so, which is too
// high a price for more untouched bytes than this.
bool residence_is_shown(void);
enum { BYTES_READ_BLINDLY_MAX = 256 << 20 };

bool swap_is_in_use(void);
