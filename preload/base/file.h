// Reading and writing files by raw system call. Failures are -errno.
#pragma once

#include "base/vector.h"

#include <stdint.h>

typedef VECTOR(char) byte_vector;

bool bytes_append(byte_vector *bytes, const void *data, size_t size);

// The start of the file, with a NUL. Returns its length.
long file_read_start(const char *path, char *buffer, size_t size);

long file_write_all(long fd, const void *data, size_t size);
