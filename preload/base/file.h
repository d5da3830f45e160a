// Reading and writing files by raw system call. Failures are -errno.
#pragma once

#include "base/vector.h"

#include <stdint.h>

typedef VECTOR(char) byte_vector;

bool bytes_append(byte_vector *bytes, const void *data, size_t size);

// Replaces `contents`. A NUL follows them, which is not counted.
long file_read(const char *path, byte_vector *contents);
// The start of the file, with a NUL. Returns its length.
long file_read_start(const char *path, char *buffer, size_t size);

long file_write_all(long fd, const void *data, size_t size);

// Calls visit() with each entry of the directory that is a number, but for the descriptor that reads it if
// `of_descriptors`.
long file_list_numbers(const char *path, bool of_descriptors, void (*visit)(int number, void *argument),
                       void *argument);
