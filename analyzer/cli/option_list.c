#include "cli/option_list.h"

const struct command_entry command_list[] = {
    [COMMAND_RUN] = {"run", "[--] COMMAND...", "Run a command and all that it starts; give one verdict", 1,
                     INT_MAX, command_run},
    [COMMAND_CHECK] = {"check", "PID", "Scan a running process that was started with the library", 1, 1,
                       command_check},
    [COMMAND_WATCH] = {"watch", "PID", "Scan a running process repeatedly; show what grows", 1, 1,
                       command_watch},
    [COMMAND_REPORT] = {"report", "FILE...", "Render saved .leaks files, merged", 1, INT_MAX, command_report},
    [COMMAND_DIFF] = {"diff", "OLD NEW", "Show what appeared, grew or went away between two files", 2, 2,
                      command_diff},
    [COMMAND_WHY] = {"why", "FILE [ID]", "Show who holds the reachable memory, or that of one site", 1, 2,
                     command_why},
};

enum {
    RUN = 1 << COMMAND_RUN,
    CHECK = 1 << COMMAND_CHECK,
    WATCH = 1 << COMMAND_WATCH,
    REPORT = 1 << COMMAND_REPORT,
    DIFF = 1 << COMMAND_DIFF,
    WHY = 1 << COMMAND_WHY,
    JUDGING = RUN | CHECK | REPORT,
    ALL = JUDGING | WATCH | DIFF | WHY,
    ANYWHERE = ALL | 1 << COMMAND_NONE,
};

#define FIELD(name) .field = offsetof(struct options, name)
#define LIBRARY_ONLY .field = NO_FIELD, .for_library = true

const struct option_entry option_list[] = {
    {"output", "FILE", "Save the result as one .leaks file", JUDGING | WATCH, OPTION_PATH, FIELD(output),
     .letter = 'o'},
    {"report", "FILE", "Also write a report:", ALL, OPTION_PATHS, FIELD(reports)},
    {"format", "NAME", "What to print:", ALL, OPTION_FORMAT, FIELD(format)},
    {"quiet", NULL, "Print nothing unless something needs attention", JUDGING, OPTION_FLAG,
     FIELD(render.quiet), .letter = 'q'},
    {"all", NULL, "Show every entry, known and suppressed leaks too", ALL, OPTION_FLAG,
     FIELD(render.show_all)},
    {"top", "N", "Show the N largest entries and sum up the rest", ALL, OPTION_NUMBER, FIELD(top), .least = 1,
     .most = INT_MAX},
    {"reachable", NULL, "Also list where the reachable memory was allocated", JUDGING, OPTION_FLAG,
     FIELD(render.show_reachable)},

    {"baseline", "FILE", "Fail only on what FILE does not list", JUDGING | WATCH, OPTION_PATH,
     FIELD(baseline)},
    {"update-baseline", NULL, "Write the baseline", JUDGING, OPTION_FLAG, FIELD(update_baseline)},
    {"max-growth", "FACTOR", "Fail on a known leak that has grown so many times, or off (10)",
     JUDGING | WATCH, OPTION_FACTOR, FIELD(max_growth), .for_library = true},
    {"suppressions", "FILE", "Apply a LeakSanitizer or Valgrind file", ALL & ~WHY, OPTION_PATHS,
     FIELD(suppressions), .for_library = true},
    {"gen-suppressions", NULL, "Print a rule for each new leak", JUDGING, OPTION_FLAG,
     FIELD(render.gen_suppressions)},
    {"only", "PATH", "Judge only the programs and libraries under PATH", ALL & ~WHY, OPTION_PATHS,
     FIELD(only), .for_library = true},
    {"allow-unchecked", NULL, "Do not fail for a process that could not be checked", JUDGING | WATCH,
     OPTION_FLAG, FIELD(render.allow_unchecked)},
    {"exitcode", "N", "Exit with N, not 23, for new leaks", JUDGING, OPTION_NUMBER, FIELD(leak_status),
     .most = UINT8_MAX},

    {"debug-dir", "DIR", "Look here too for binaries and debug files", ALL, OPTION_PATHS, FIELD(debug_dirs),
     .for_library = true},
    {"libc-lines", NULL, "Give lines and inlined calls inside glibc too (slower)", ALL, OPTION_FLAG,
     FIELD(libc_lines)},

    {"graph", NULL, "Save the object graph too, for why", RUN | CHECK | WATCH, OPTION_FLAG, FIELD(graph),
     .for_library = true},
    {"depth", "N", "Frames kept for each allocation (64)", RUN, OPTION_NUMBER, LIBRARY_ONLY, .least = 1,
     .most = LEAKS_DEPTH_MAX},
    {"keep-pools", NULL, "Leave the pools of GLib, CPython and others on", RUN, OPTION_FLAG,
     FIELD(keep_pools)},
    {"reclaim", "free|spill", "Reclaim leaks while the program runs (spill)", RUN, OPTION_STRATEGY,
     FIELD(reclaiming), .for_library = true},
    {"spill-dir", "DIR", "Where spilled pages go", RUN, OPTION_PATH, LIBRARY_ONLY},
    {"spill-limit", "SIZE", "The most that a process may spill, such as 10G", RUN, OPTION_SIZE, LIBRARY_ONLY},
    {"stats", NULL, "Print heap and collector figures at exit", RUN, OPTION_FLAG, LIBRARY_ONLY},
    {"temporaries", NULL, "List the sites whose blocks are freed almost at once", RUN, OPTION_FLAG,
     LIBRARY_ONLY},

    {"children", NULL, "Scan its descendants too", CHECK | WATCH, OPTION_FLAG, FIELD(children)},
    {"force", NULL, "Ask a process even if we may not see that it has the library", CHECK | WATCH,
     OPTION_FLAG, FIELD(force)},
    {"timeout", "TIME", "How long a process may take to begin a scan (10s)", CHECK | WATCH, OPTION_DURATION,
     FIELD(timeout_ms)},
    {"every", "TIME", "The time between scans (10s)", WATCH, OPTION_DURATION, FIELD(every_ms)},
    {"for", "TIME", "Stop after this long, not at Ctrl-C", WATCH, OPTION_DURATION, FIELD(for_ms)},

    {"help", NULL, "Show this help", ANYWHERE, OPTION_FLAG, FIELD(help), .letter = 'h'},
    {"version", NULL, "Show the version", ANYWHERE, OPTION_FLAG, FIELD(version)},

    {"verdict-fd", "N", NULL, REPORT, OPTION_NUMBER, FIELD(verdict_fd), .most = INT_MAX},
    {"verify-stacks", NULL, NULL, RUN, OPTION_FLAG, LIBRARY_ONLY},
    {"cycle-every-ms", "N", NULL, RUN, OPTION_NUMBER, LIBRARY_ONLY, .most = INT_MAX},
    {"collect-at-exit", NULL, NULL, RUN, OPTION_FLAG, LIBRARY_ONLY},
    {"poison", NULL, NULL, RUN, OPTION_FLAG, LIBRARY_ONLY},
    {"ignore-free", NULL, NULL, RUN, OPTION_FLAG, LIBRARY_ONLY},
    {0},
};

bool command_has_format(enum command command, const struct render_format *format) {
    if (format->render == render_text || format->render == render_json) return true;
    return command != COMMAND_DIFF && (command != COMMAND_WHY || format->render == render_html);
}

static void print_option(const struct option_entry *option, enum command command, FILE *out) {
    g_autoptr(GString) usage = g_string_new("    ");
    if (option->letter) g_string_printf(usage, "-%c, ", option->letter);
    g_string_append_printf(usage, "--%s", option->name);
    if (option->value)
        g_string_append_printf(usage, option->type == OPTION_STRATEGY ? "[=%s]" : " %s", option->value);
    fprintf(out, "  %-27s %s", usage->str, option->help);
    bool takes_names = option->type == OPTION_FORMAT;
    bool takes_extensions = option->field == offsetof(struct options, reports);
    for (const struct render_format *format = render_formats; format->name; format++)
        if ((takes_names || takes_extensions) && command_has_format(command, format))
            fprintf(out, " %s", takes_names ? format->name : format->extension);
    fputs(option->type == OPTION_PATHS ? "; repeatable\n" : "\n", out);
}

void option_list_print_help(enum command command, FILE *out) {
    if (command == COMMAND_NONE) {
        fputs("Finds the memory that unmodified programs leak, and can reclaim it while they run.\n\n", out);
        for (const struct command_entry *entry = command_list; entry < command_list + COMMAND_NONE; entry++)
            fprintf(out, "  leaksweep %-6s [OPTIONS] %-17s %s\n", entry->name, entry->operands,
                    entry->summary);
        fputs("\nOptions (leaksweep COMMAND --help lists those of one command):\n", out);
    } else {
        const struct command_entry *entry = &command_list[command];
        fprintf(out, "Usage: leaksweep %s [OPTIONS] %s\n%s.\n\n", entry->name, entry->operands,
                entry->summary);
    }
    for (const struct option_entry *option = option_list; option->name; option++)
        if (option->help && (command == COMMAND_NONE || option_applies(option, command)))
            print_option(option, command, out);
    fputs("\nExit status: 0 clean, 23 new leaks, 24 a process was not checked, 125 an error of leaksweep's "
          "own.\n",
          out);
    if (command == COMMAND_NONE || command == COMMAND_RUN)
        fputs("A command that fails, or runs under --reclaim, keeps its own status.\n", out);
}
