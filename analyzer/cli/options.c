#include "cli/options.h"

#include "cli/option_list.h"
#include "cli/spelling.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_EVERY_MS = 10000, DEFAULT_TIMEOUT_MS = 10000, DEFAULT_MAX_GROWTH = 10 };

struct unit {
    const char *names; // between spaces
    double factor;
};

// A number with one of the units, rounded. The list ends with an entry without names.
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *quantity) {
    static const double most = 1e15 - 1;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || (size_t)(end - text) != strspn(text, "0123456789.")) return false;
    g_autofree char *lower = g_ascii_strdown(end, -1);
    g_autofree char *word = g_strconcat(" ", g_strstrip(lower), " ", NULL);
    while (units->names && !strstr(units->names, word)) units++;
    if (!units->names || number * units->factor > most) return false;
    *quantity = (uint64_t)llround(number * units->factor);
    return true;
}

static bool parse_number(const struct option_entry *option, const char *text, uint64_t *number,
                         GError **error) {
    static const struct unit durations[] = {{" ms ", 1},     {"  s sec ", 1e3}, {" m min ", 6e4},
                                            {" h ", 3600e3}, {" d ", 86400e3},  {0}};
    static const struct unit sizes[] = {{"  b ", 1},
                                        {" k kb kib ", 0x1p10},
                                        {" m mb mib ", 0x1p20},
                                        {" g gb gib ", 0x1p30},
                                        {" t tb tib ", 0x1p40},
                                        {0}};
    if (option->type == OPTION_DURATION)
        return (parse_quantity(text, durations, number) && *number > 0) ||
               failure_set(error, "--%s takes a time such as 500ms, 10s or 5m, not '%s'", option->name, text);
    if (option->type == OPTION_SIZE)
        return parse_quantity(text, sizes, number) ||
               failure_set(error, "--%s takes a size such as 500M or 10G, not '%s'", option->name, text);
    return g_ascii_string_to_unsigned(text, 10, option->least, option->most, number, NULL) ||
           failure_set(error, "--%s takes a whole number from %u to %u, not '%s'", option->name,
                       option->least, option->most, text);
}

static bool parse_factor(const struct option_entry *option, const char *text, double *factor,
                         GError **error) {
    static const struct unit thousandths[] = {{"  x ", 1e3}, {0}};
    uint64_t number = 0;
    if (g_ascii_strcasecmp(text, "off") != 0 &&
        (!parse_quantity(text, thousandths, &number) || number < 1000))
        return failure_set(error, "--%s takes a number from 1 up, or off, not '%s'", option->name, text);
    *factor = (double)number / 1e3;
    return true;
}

static bool parse_format(const char *text, const struct render_format **found, GError **error) {
    struct spelling spelling = {.typed = text};
    for (const struct render_format *format = render_formats; format->name; format++) {
        *found = format;
        if (g_ascii_strcasecmp(text, format->name) == 0 ||
            g_ascii_strcasecmp(text, format->extension + 1) == 0)
            return true;
        spelling_consider(&spelling, format->name);
    }
    return failure_set(error, "unknown format '%s'; did you mean '%s'?", text, spelling.nearest);
}

static void append(char ***list, char *item) {
    guint length = g_strv_length(*list);
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = item;
    (*list)[length + 1] = NULL;
}

static void pass_to_library(struct options *options, const char *key, const char *value) {
    g_string_append_printf(options->library, ":%s=", key);
    for (; *value; value++) {
        if (*value == ':' || *value == '\\' || g_ascii_isspace(*value))
            g_string_append_c(options->library, '\\');
        g_string_append_c(options->library, *value);
    }
}

// ".." stays, since it may follow a link.
static char *absolute(const char *path) {
    g_autofree char *folder = g_path_is_absolute(path) ? NULL : g_get_current_dir();
    return folder ? g_build_filename(folder, path, NULL) : g_strdup(path);
}

// Stores the value in `field`, and returns it as the library wants it. The caller frees that.
static char *convert(const struct option_entry *option, char *value, void *field, GError **error) {
    switch (option->type) {
    case OPTION_FLAG: *(bool *)field = true; return g_strdup("1");
    case OPTION_PATH: *(const char **)field = value; return absolute(value);
    case OPTION_PATHS: append(field, value); return absolute(value);
    case OPTION_FORMAT: return parse_format(value, field, error) ? g_strdup(value) : NULL;
    case OPTION_FACTOR: return parse_factor(option, value, field, error) ? g_strdup(value) : NULL;
    case OPTION_STRATEGY:
        *(bool *)field = true;
        if (!value) return g_strdup("spill");
        if (g_ascii_strcasecmp(value, "free") == 0 || g_ascii_strcasecmp(value, "spill") == 0)
            return g_strdup(value);
        failure_set(error, "--%s takes free or spill, not '%s'", option->name, value);
        return NULL;
    default: break;
    }
    uint64_t number = 0;
    if (!parse_number(option, value, &number, error)) return NULL;
    if (option->type == OPTION_NUMBER)
        *(int *)field = (int)number;
    else
        *(uint64_t *)field = number;
    return g_strdup_printf("%" PRIu64, number);
}

static bool apply(struct options *options, const struct option_entry *option, char *value, GError **error) {
    union {
        uint64_t number;
        const char *path;
        bool flag;
    } unkept = {0};
    void *field = option->field == NO_FIELD ? (void *)&unkept : (char *)options + option->field;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): an option that makes a list has a field for it
    g_autofree char *converted = convert(option, value, field, error);
    if (converted && option->for_library) pass_to_library(options, option->name, converted);
    return converted;
}

static const struct option_entry *find_option(enum command command, const char *word, GError **error) {
    bool is_long = word[1] == '-';
    size_t dashes = is_long ? 2 : 1;
    g_autofree char *name = g_strndup(word + dashes, strcspn(word + dashes, "="));
    struct spelling spelling = {.typed = name};
    for (const struct option_entry *option = option_list; option->name; option++) {
        bool applies = option_applies(option, command);
        bool is_letter = !is_long && option->letter == word[1] && (!word[2] || option->value);
        if (!is_long && strcmp(name, option->name) == 0)
            is_letter = false; // "-output" is a slip, not -o utput
        if (is_long ? strcmp(name, option->name) != 0 : !is_letter) {
            if (option->help && (applies || command == COMMAND_NONE))
                spelling_consider(&spelling, option->name);
        } else if (applies) {
            return option;
        } else if (command == COMMAND_NONE) {
            failure_set(error, "--%s goes after the command, as in 'leaksweep run --%s'", option->name,
                        option->name);
            return NULL;
        } else {
            failure_set(error, "%s has no option --%s", command_list[command].name, option->name);
            return NULL;
        }
    }
    failure_set(error, "unknown option '%.*s%s'; did you mean '--%s'?", (int)dashes, word, name,
                spelling.nearest);
    return NULL;
}

// `words` starts with an option. Returns how many words it took, or 0.
static int take_option(struct options *options, char **words, GError **error) {
    const struct option_entry *option = find_option(options->command, words[0], error);
    if (!option) return 0;
    char *equals = strchr(words[0], '=');
    char *value = equals ? equals + 1 : NULL;
    if (words[0][1] != '-') value = words[0][2] ? words[0] + 2 : NULL;

    int taken = 1;
    if (option->type == OPTION_STRATEGY) {
        // free(1) is a program, which this would run.
        if (!value && (g_strcmp0(words[1], "free") == 0 || g_strcmp0(words[1], "spill") == 0))
            return failure_set(error, "write --%s=%s, or put -- before the command", option->name, words[1]);
    } else if (option->value) {
        if (!value && words[1] && !g_str_has_prefix(words[1], "--")) value = words[taken++];
        if (!value || !*value)
            return failure_set(error, "--%s needs a value: %s", option->name, option->value);
    } else if (value) {
        return failure_set(error, "--%s takes no value", option->name);
    }
    return apply(options, option, value, error) ? taken : 0;
}

static bool take_command(struct options *options, const char *word, GError **error) {
    if (strcmp(word, "help") == 0) {
        options->help = true;
        return true;
    }
    struct spelling spelling = {.typed = word};
    for (enum command command = 0; command < COMMAND_NONE; command++) {
        spelling_consider(&spelling, command_list[command].name);
        if (strcmp(word, command_list[command].name) != 0) continue;
        options->command = command;
        return true;
    }
    g_autofree char *program = spelling.distance > 1 ? g_find_program_in_path(word) : NULL;
    if (program)
        return failure_set(error, "unknown command '%s'; did you mean 'leaksweep run -- %s'?", word, word);
    return failure_set(error, "unknown command '%s'; did you mean '%s'?", word, spelling.nearest);
}

static bool check_format(enum command command, const struct render_format *format, GError **error) {
    if (command_has_format(command, format)) return true;
    return failure_set(error, "%s has no %s output", command_list[command].name, format->name);
}

static bool check_whole(const struct options *options, GError **error) {
    if (options->command == COMMAND_NONE)
        return failure_set(error,
                           "a command is missing, as in 'leaksweep run -- ./program'; see leaksweep --help");
    const struct command_entry *entry = &command_list[options->command];
    if (options->operand_count < entry->fewest || options->operand_count > entry->most)
        return failure_set(error, "usage: leaksweep %s [OPTIONS] %s", entry->name, entry->operands);
    if (options->update_baseline && !options->baseline)
        return failure_set(error, "--update-baseline needs --baseline FILE");
    for (char **path = options->reports; *path; path++) {
        const struct render_format *format = options_report_format(options, *path);
        if (!format)
            return failure_set(error,
                               "cannot tell the format of %s: its name should end in .txt, .json, .sarif, "
                               ".xml, .html, .pb or .folded",
                               *path);
        if (!check_format(options->command, format, error)) return false;
    }
    return check_format(options->command, options->format, error);
}

bool options_parse(struct options *options, int argc, char **argv, GError **error) {
    *options = (struct options){.command = COMMAND_NONE,
                                .operands = g_new0(char *, (size_t)argc + 1),
                                .reports = g_new0(char *, 1),
                                .format = render_formats,
                                .suppressions = g_new0(char *, 1),
                                .only = g_new0(char *, 1),
                                .debug_dirs = g_new0(char *, 1),
                                .every_ms = DEFAULT_EVERY_MS,
                                .timeout_ms = DEFAULT_TIMEOUT_MS,
                                .max_growth = DEFAULT_MAX_GROWTH,
                                .leak_status = STATUS_NEW_LEAKS,
                                .verdict_fd = -1,
                                .library = g_string_new(NULL)};
    bool in_options = true;
    for (int at = 1, taken = 0; at < argc; at += taken) {
        char *word = argv[at];
        taken = 1;
        if (in_options && strcmp(word, "--") == 0) {
            in_options = false;
        } else if (in_options && word[0] == '-' && word[1]) {
            taken = take_option(options, argv + at, error);
            if (taken == 0) return false;
        } else if (options->command == COMMAND_NONE) {
            if (!take_command(options, word, error)) return false;
        } else {
            options->operands[options->operand_count++] = word;
            if (options->command == COMMAND_RUN) in_options = false; // the rest is the program's
        }
    }
    if (options->baseline && g_file_test(options->baseline, G_FILE_TEST_EXISTS)) { // an update may create it
        g_autofree char *baseline = absolute(options->baseline);
        pass_to_library(options, "baseline", baseline);
    }
    return options->help || options->version || check_whole(options, error);
}

void options_clear(struct options *options) {
    g_free((void *)options->operands);
    g_free((void *)options->reports);
    g_free((void *)options->suppressions);
    g_free((void *)options->only);
    g_free((void *)options->debug_dirs);
    g_string_free(options->library, true);
}

const struct render_format *options_report_format(const struct options *options, const char *path) {
    const struct render_format *format = render_format_of_path(path);
    bool is_stream = g_str_has_prefix(path, "/dev/") || g_str_has_prefix(path, "/proc/self/fd/");
    return !format && is_stream ? options->format : format;
}
