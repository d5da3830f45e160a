#include "cli/delivery.h"

#include "analysis/baseline_update.h"
#include "read/output_file.h"
#include "read/progress.h"
#include "render/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRIES_ON_A_SCREEN = 100, PRINT_BUFFER_SIZE = 1 << 16 };

struct judge *delivery_prepare(const struct options *options, GError **error) {
    if (options->output && !output_file_check(options->output, error)) return NULL;
    if (options->update_baseline && !output_file_check(options->baseline, error)) return NULL;
    for (char **path = options->reports; *path; path++)
        if (!output_file_check(*path, error)) return NULL;
    for (char **folder = options->debug_dirs; *folder; folder++) {
        if (access(*folder, R_OK) == 0) continue;
        failure_from_errno(error, "cannot read --debug-dir %s", *folder);
        return NULL;
    }
    // A saved file may come from a machine that has other paths.
    bool is_from_here = options->command != COMMAND_REPORT && options->command != COMMAND_DIFF;
    for (char **path = options->only; is_from_here && *path; path++) {
        if (access(*path, F_OK) == 0) continue;
        failure_from_errno(error, "cannot use --only %s", *path);
        return NULL;
    }
    struct judge_options judging = {.baseline = options->baseline,
                                    .update_baseline = options->update_baseline,
                                    .max_growth = options->max_growth,
                                    .suppressions = options->suppressions,
                                    .only = options->only,
                                    .is_one_process = options->verdict_fd >= 0,
                                    .allow_unchecked = options->render.allow_unchecked,
                                    .leak_status = options->leak_status,
                                    .wraps_command = options->command == COMMAND_RUN};
    return judge_new(&judging, error);
}

struct symbolizer *delivery_symbolizer(const struct options *options) {
    // Other tools' rules may name the functions that glibc inlines, and its source files.
    return symbolizer_new(options->debug_dirs, options->libc_lines || options->suppressions[0]);
}

static void render(const struct render_format *format, const struct result *result,
                   const struct options *options, const struct render_options *how, FILE *out) {
    const struct render_override *override = options->override;
    if (override && format->render == render_text)
        override->text(override->data, how, out);
    else if (override && format->render == render_json)
        override->json(override->data, how, out);
    else
        format->render(result, how, out);
    progress_clear();
}

bool delivery_write_files(const struct result *result, const struct options *options, GError **error) {
    // What only a process's own user may ask for, only that user may read.
    if (options->command == COMMAND_CHECK || options->command == COMMAND_WATCH) umask(S_IRWXG | S_IRWXO);
    signal(SIGXFSZ, SIG_IGN); // a failed write, unlike a death, leaves nothing behind
    struct output_file file;
    if (options->output) {
        if (!output_file_open(&file, options->output, error)) return false;
        recording_write(result->recording, file.stream);
        if (!output_file_commit(&file, error)) return false;
    }
    struct render_options how = options->render;
    how.quiet = false;
    for (char **path = options->reports; *path; path++) {
        if (!output_file_open(&file, *path, error)) return false;
        render(options_report_format(options, *path), result, options, &how, file.stream);
        if (!output_file_commit(&file, error)) return false;
    }
    return true;
}

// The command shares the descriptor, and may have left it non-blocking.
static ssize_t write_patiently(void *cookie, const char *bytes, size_t size) {
    struct pollfd target = {.fd = fileno(cookie), .events = POLLOUT};
    size_t done = 0;
    while (done < size) {
        ssize_t written = write(target.fd, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&target, 1, -1);
        else if (errno != EINTR)
            return 0;
    }
    return (ssize_t)size;
}

bool delivery_print(const struct result *result, const struct options *options, FILE *out, GError **error) {
    struct render_options how = options->render;
    how.colour = terminal_wants_colour(out);
    bool is_read_by_a_person = out == stderr || how.quiet || isatty(fileno(out));
    if (options->top)
        how.limit = (uint64_t)options->top;
    else if (!how.limit && !how.show_all && is_read_by_a_person)
        how.limit = ENTRIES_ON_A_SCREEN;

    // One large buffer also keeps the reports of processes that end together apart.
    static char buffer[PRINT_BUFFER_SIZE];
    fflush(out);
    progress_clear();
    FILE *stream = fopencookie(out, "w", (cookie_io_functions_t){.write = write_patiently});
    if (!stream) return failure_from_errno(error, "cannot print the report");
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    render(options->format, result, options, &how, stream);
    bool printed = !ferror(stream);
    printed = fclose(stream) == 0 && printed;
    return printed || out == stderr || failure_from_errno(error, "cannot print the report");
}

int delivery_conclude(const struct recording *recording, struct symbolizer *symbolizer, struct judge *judge,
                      const struct options *options, FILE *out, GError **error) {
    struct result *result = result_new(recording, symbolizer, judge);
    if (options->verdict_fd >= 0) {
        struct leaks_amount amount = result->totals[LEAK_NEW].amount;
        dprintf(options->verdict_fd, "%" PRIu64 " %" PRIu64 "\n", amount.blocks, amount.bytes);
    }
    struct baseline_update update;
    bool is_updated = options->update_baseline && baseline_update_write(result, &update, error);
    bool saved = is_updated || !options->update_baseline;
    struct result final = result_with_sequel(result, (struct sequel){.update = is_updated ? &update : NULL});
    saved = delivery_write_files(&final, options, saved ? error : NULL) && saved;
    // A long run's findings are worth printing even if a disk was full.
    bool printed = delivery_print(&final, options, out, saved ? error : NULL);
    result_free(result);
    return saved && printed ? final.ruling.status : STATUS_OWN_ERROR;
}

int delivery_judge(recording_source *fill, const struct options *options, GError **error) {
    struct judge *judge = delivery_prepare(options, error);
    if (!judge) return STATUS_OWN_ERROR;
    struct recording *recording = recording_new();
    struct symbolizer *symbolizer = delivery_symbolizer(options);
    int status = fill(recording, symbolizer, options, error)
                     ? delivery_conclude(recording, symbolizer, judge, options, stdout, error)
                     : STATUS_OWN_ERROR;
    judge_free(judge);
    symbolizer_free(symbolizer);
    recording_free(recording);
    return status;
}
