// The library's settings, from text in the syntax of format/options.h. Written only at start.
#pragma once

#include "format/leaks_file.h"
#include "format/options.h"
#include "prelude/compiler.h"

#include <stdbool.h>

#define OPTION_TYPE_FLAG bool
#define OPTION_TYPE_NUMBER uint64_t
#define OPTION_TYPE_SIZE uint64_t
#define OPTION_TYPE_STRATEGY enum leaks_reclaim
#define OPTION_TYPE_PATH const char *

enum { OPTIONS_DEFAULT_DEPTH = 64, OPTIONS_REPORT_MAX = 256, OPTIONS_TEXT_MAX = 64 << 10 };

struct options {
#define X(field, key, type) OPTION_TYPE_##type field;
    LIBRARY_OPTIONS(X)
#undef X
    // "--key=value" for each of the REPORT_OPTIONS.
    const char *report_arguments[OPTIONS_REPORT_MAX];
    size_t report_argument_count;

    // Holds the strings. Paths are absolute, so that a later chdir does not matter.
    size_t text_used;
    char text[OPTIONS_TEXT_MAX];
};

extern HIDDEN struct options options;

// Applies each item that is valid, and calls complain() about each that is not.
void options_parse(struct options *parsed, const char *text,
                   void (*complain)(const char *what, const char *why));
