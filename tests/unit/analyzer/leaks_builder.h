// Makes .leaks files for tests, without the library.
#pragma once

#include "read/recording.h"

// Starts a file.
GString *builder_new(void);
void builder_record(GString *file, uint32_t tag, const void *payload, size_t size);
#define BUILDER_TABLE(file, tag, type, ...)                                                                  \
    builder_record(file, tag, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

// Opens a process that runs `path` with one argument. It has one module, which is on no disk, and
// `site_count` sites, of which site i has the one frame 0x100 + i.
void builder_process(GString *file, struct leaks_process header, const char *path, const char *argument,
                     uint32_t site_count);

// Both end the file, and free it. The second must be given a valid one.
GBytes *builder_finish(GString *file);
struct recording *builder_recording(GString *file);
