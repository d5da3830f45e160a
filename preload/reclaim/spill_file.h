// Writes ranges of the heap to a new file that has no name, and maps it.
//
// A file is written once, mapped privately and closed. So fork cannot make two processes share changes, and
// the file vanishes with its last mapping, however the process ends.
#pragma once

#include "os/memory.h"

// The ranges lie end to end in the file, which replaces the mapping at `staging`. The heap may change
// meanwhile. Returns NULL, or why it could not be done. May be called in a helper process.
const char *spill_file_write(const struct range *ranges, size_t count, struct range staging);
