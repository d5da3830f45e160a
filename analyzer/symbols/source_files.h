// The lines of source files, each file read once.
#pragma once

#include "symbols/process_root.h"

#include <glib.h>
#include <stdint.h>

GHashTable *source_files_new(void);

// Without the space around it. NULL if the line is blank or cannot be read. `root` is NULL for ours.
const char *source_files_line(GHashTable *files, const struct process_root *root, const char *path,
                              uint32_t line);
