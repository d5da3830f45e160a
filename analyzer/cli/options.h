// The command line, parsed. The list in option_list.c gives the parsing, the checks and --help.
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

// A subcommand's own text and JSON, in the place of those of a result.
struct render_override {
    void (*text)(const void *data, const struct render_options *options, FILE *out);
    void (*json)(const void *data, const struct render_options *options, FILE *out);
    const void *data;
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
    struct render_options render;           // `colour` is left to the printer
    const struct render_override *override; // NULL; a subcommand may set it in a copy

    const char *baseline;
    bool update_baseline;
    double max_growth;
    char **suppressions;
    char **only;

    char **debug_dirs;
    bool libc_lines;

    bool graph;
    bool children;
    bool force;
    uint64_t every_ms;   // watch: 10 s
    uint64_t for_ms;     // watch: 0 means until it is interrupted
    uint64_t timeout_ms; // check, watch: how long a process may take to begin a scan
    int top;             // how many entries to list; 0 if not given
    int leak_status;     // 23, or what --exitcode says
    int verdict_fd;      // or -1

    GString *library; // the items for LEAKSWEEP_OPTIONS, each after a colon
    bool reclaiming;
    bool keep_pools;
};

// The options point into argv. Clear them whether or not it succeeds.
bool options_parse(struct options *options, int argc, char **argv, GError **error);
void options_clear(struct options *options);

// By the extension; for /dev/stdout and the like, --format. Not NULL for any of `reports`.
const struct render_format *options_report_format(const struct options *options, const char *path);
