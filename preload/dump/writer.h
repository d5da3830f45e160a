// Builds a .leaks file in memory, record by record.
#pragma once

#include "base/file.h"
#include "format/leaks_file.h"

// All zeros to begin with.
struct writer {
    byte_vector bytes;
    size_t record_start;
    bool failed; // memory was short
};

// Ends the record before it.
void writer_open_record(struct writer *writer, enum leaks_tag tag);
void writer_append(struct writer *writer, const void *data, size_t size);
// A whole record, unless it would be empty.
void writer_add_record(struct writer *writer, enum leaks_tag tag, const void *data, size_t size);
#define WRITER_ADD_VECTOR(writer, tag, vector)                                                               \
    writer_add_record(writer, tag, (vector)->items, (vector)->count * sizeof *(vector)->items)

// False if the file is not whole.
bool writer_finish(struct writer *writer);
