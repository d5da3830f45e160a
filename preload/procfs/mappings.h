// The mappings of the process, as /proc lists them.
#pragma once

#include "base/file.h"
#include "os/memory.h"

#include <limits.h>

enum mapping_kind {
    MAPPING_ANONYMOUS,
    MAPPING_FILE,
    MAPPING_SHARED_MEMORY, // shared, and backed by no disk
    MAPPING_DEVICE,        // reading it could have effects; the kernel's own pages too
    MAPPING_KERNEL_QUEUE,  // of io_uring or AIO
};

// What only the long list tells. The kernel visits every page to make that, so it is read only when needed.
enum mapping_detail {
    DETAIL_KNOWN = 1 << 0,
    DETAIL_WRITTEN = 1 << 1,       // it has private pages, in memory or in swap
    DETAIL_SWAPPED = 1 << 2,       // it has pages in swap
    DETAIL_PARTLY_MAPPED = 1 << 3, // some of its pages are not in this process's page tables
    DETAIL_UNINHERITED = 1 << 4,   // a child gets a hole, or zeros
    DETAIL_WATCHED = 1 << 5,       // by userfaultfd
    DETAIL_CUSTOMIZED = 1 << 6,    // it has those, or any other setting that a fresh mapping lacks
};

struct mapping {
    struct range range;
    const char *name;
    enum mapping_kind kind;
    int protection;
    unsigned details;      // 0 until mappings_add_details()
    size_t resident_bytes; // likewise
    bool shared;
    bool opened; // made readable for a scan
};

// True unless the details are known to say otherwise.
static inline bool mapping_may_be(const struct mapping *mapping, enum mapping_detail detail) {
    return !(mapping->details & DETAIL_KNOWN) || mapping->details & detail;
}

struct mappings {
    VECTOR(struct mapping) list; // in address order
    VECTOR(struct range) own;    // the library's memory at the same moment
    byte_vector text;            // has the names
    bool detailed;
};

// In a stopped world. Returns 0 or -errno; free them in either case.
long mappings_read(struct mappings *mappings);
void mappings_free(struct mappings *mappings);

// In the same stop, or in a snapshot of it. Only the first call reads them. False if that failed.
bool mappings_add_details(struct mappings *mappings);

// Calls visit() with each mapping there is now, with its details but without its name. It takes no lock and
// maps no memory. Returns 0 or -errno.
long mappings_each_detailed(void (*visit)(const struct mapping *mapping, void *argument), void *argument);

// The name of what is mapped at the address now: for a file, its real path. At any time.
bool mappings_read_name(uintptr_t address, char path[PATH_MAX]);

const struct mapping *mappings_find(const struct mappings *mappings, uintptr_t address);
// True if any of the library's own memory lay in the range.
bool mappings_overlap_own(const struct mappings *mappings, struct range range);
