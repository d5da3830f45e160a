// The subcommands and their options. This one list gives the parsing, the checks and --help.
#pragma once

#include "cli/commands.h"

struct command_entry {
    const char *name;
    const char *operands; // as --help shows them
    const char *summary;
    int fewest, most; // operands
    command_function *run;
};

extern const struct command_entry command_list[COMMAND_NONE];

enum option_type {
    OPTION_FLAG,     // bool
    OPTION_PATH,     // const char *
    OPTION_PATHS,    // char **; repeatable
    OPTION_NUMBER,   // int, from `least` to `most`
    OPTION_FACTOR,   // double, at least 1; or 0 for "off"
    OPTION_DURATION, // uint64_t, in milliseconds
    OPTION_SIZE,     // for the library alone
    OPTION_FORMAT,   // const struct render_format *
    OPTION_STRATEGY, // bool: whether one is chosen
};

#define NO_FIELD SIZE_MAX

struct option_entry {
    const char *name;
    const char *value; // as --help shows it; NULL if it takes none
    const char *help;  // NULL if it is only for tests or for the library's own calls
    unsigned commands; // a bit for each that takes it
    enum option_type type;
    size_t field; // its offset in struct options, or NO_FIELD
    bool for_library;
    char letter;
    unsigned least, most;
};

// Ends with an entry that has no name.
extern const struct option_entry option_list[];

static inline bool option_applies(const struct option_entry *option, enum command command) {
    return option->commands & 1U << command;
}

bool command_has_format(enum command command, const struct render_format *format);

void option_list_print_help(enum command command, FILE *out);
