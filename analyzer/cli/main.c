#include "cli/option_list.h"
#include "read/progress.h"
#include "render/terminal.h"

static int dispatch(const struct options *options, GError **error) {
    if (options->help)
        option_list_print_help(options->command, stdout);
    else if (options->version)
        puts("leaksweep " LEAKSWEEP_VERSION);
    else
        return command_list[options->command].run(options, error);
    return STATUS_CLEAN;
}

int main(int argc, char **argv) {
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
    g_autoptr(GError) error = NULL;
    struct options options;
    int status = options_parse(&options, argc, argv, &error) ? dispatch(&options, &error) : STATUS_OWN_ERROR;
    options_clear(&options);
    if (!error && fflush(stdout) != 0) failure_from_errno(&error, "cannot write to standard output");
    if (!error) return status;

    progress_clear();
    struct terminal terminal = {stderr, false};
    terminal_print(&terminal, STYLE_PLAIN, "leaksweep: %s", error->message);
    terminal_end_line(&terminal);
    return status == STATUS_CANNOT_EXECUTE || status == STATUS_NOT_FOUND ? status : STATUS_OWN_ERROR;
}
