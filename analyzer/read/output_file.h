// Writes a file so that it appears whole or not at all. A target that is no regular file, such as
// /dev/stdout or a pipe, is written in place.
#pragma once

#include "read/failure.h"

#include <stdio.h>

struct output_file {
    FILE *stream;
    const char *path;
    char *target;    // the path with its links followed
    char *temporary; // NULL when writing in place
};

// Whether a later output_file_open() can be expected to succeed. Creates nothing.
bool output_file_check(const char *path, GError **error);

bool output_file_open(struct output_file *file, const char *path, GError **error);
// Closes the stream and puts the file in its place, or leaves the old one if any write failed.
bool output_file_commit(struct output_file *file, GError **error);
