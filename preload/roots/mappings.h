// The mappings of the process, as /proc lists them.
#pragma once

#include "base/vector.h"
#include "os/memory.h"

#include <limits.h>

enum mapping_kind {
    MAPPING_ANONYMOUS,
    MAPPING_FILE,
    MAPPING_SHARED_MEMORY, // shared, and backed by no disk
    MAPPING_DEVICE,        // reading it could have effects; the kernel's own pages too
    MAPPING_KERNEL_QUEUE,  // of io_uring or AIO
};

struct mapping {
    struct range range;
    enum mapping_kind kind;
    int protection;
    bool shared;
    bool opened; // made readable for a scan
};

struct mappings {
    VECTOR(struct mapping) list; // in address order
    VECTOR(struct range) own;    // the library's memory at the same moment
};

// In a stopped world. Returns 0 or -errno; free them in either case.
long mappings_read(struct mappings *mappings);
void mappings_free(struct mappings *mappings);

// The name of what is mapped at the address now: for a file, its real path. At any time.
bool mappings_read_name(uintptr_t address, char path[PATH_MAX]);

const struct mapping *mappings_find(const struct mappings *mappings, uintptr_t address);
