// Text files that people edit, read line by line, with errors that name the file and the line.
#pragma once

#include "read/failure.h"

enum { LINES_MAX_MIB = 256 };
// Text that was copied from a web page has these. Each is read as two spaces.
#define LINES_NO_BREAK_SPACE "\xc2\xa0"

struct lines {
    const char *name; // for messages
    char *text;
    char *next;
    unsigned number; // of the line that lines_next() gave last
};

// The file may be a pipe. NULL if it cannot be read or is over the limit.
GBytes *lines_load(const char *path, GError **error);

// Fails unless `content` is text. Either way, the caller clears `lines`.
bool lines_open(struct lines *lines, const char *name, GBytes *content, GError **error);
void lines_clear(struct lines *lines);

// The next line without the white space around it, or NULL at the end. The caller may change it.
char *lines_next(struct lines *lines);
// Likewise, passing over blank lines and those that start with '#'.
char *lines_next_statement(struct lines *lines);

// Sets "NAME:LINE: cause", or "NAME:LINE: cause: 'found'", and returns false.
bool lines_fail(const struct lines *lines, GError **error, const char *cause, const char *found);
