// Builds one process from its records, and validates it. Functions that can find a fault return a phrase
// that names it, or NULL.
#pragma once

#include "read/recording.h"

// Splits strings that each end in NUL. The array points into them and ends in NULL; the caller frees it.
const char **process_split_strings(const char *strings, size_t size);

// Returns NULL unless `command` holds at least a path, and ends in NUL.
struct process *process_new(struct leaks_process header, GBytes *command);
void process_free(struct process *process);

// The payload is aligned, and must outlive the process.
const char *process_take_record(struct process *process, uint32_t tag, const void *payload, size_t size);

// Once all records are in.
const char *process_finish(struct process *process);
