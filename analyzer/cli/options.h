// The command line, parsed. One list in options.c gives the parsing, the checks and --help.
#pragma once

#include "render/render.h"

enum command {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_WATCH,
    COMMAND_REPORT,
    COMMAND_DIFF,
    COMMAND_WHY,
    COMMAND_NONE,
};

// Arrays of strings end in NULL, and are never NULL themselves.
struct options {
    enum command command;
    char **operands; // as many as the command takes
    int operand_count;
    bool help;
    bool version;

    const char *output;
    char **reports; // each has a known extension
    const struct render_format *format;
    struct render_options render; // `colour` is left to the printer

    const char *baseline;
    bool update_baseline;
    char **suppressions;
    char **only;

    char **debug_dirs;
    bool libc_lines;

    bool graph;
    bool children;
    uint64_t every_ms;   // watch: 10 s
    uint64_t for_ms;     // watch: 0 means until it is interrupted
    uint64_t timeout_ms; // check, watch: how long a process may take to begin a scan
    uint64_t top;        // why, diff, watch: how many entries to list; 0 if not given
    int verdict_fd;      // or -1

    GPtrArray *library_items; // "key=value" for LEAKSWEEP_OPTIONS, not yet quoted
    bool reclaiming;
};

// The options point into argv. Clear them whether or not it succeeds.
bool options_parse(struct options *options, int argc, char **argv, GError **error);
void options_clear(struct options *options);

void options_print_help(enum command command, FILE *out);
