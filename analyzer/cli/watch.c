#include "cli/commands.h"

#include "cli/answer.h"
#include "cli/delivery.h"
#include "cli/scan.h"
#include "render/explaining.h"
#include "render/holder_words.h"
#include "render/terminal.h"
#include "render/timeline_words.h"

#include <poll.h>
#include <signal.h>

enum { NAP_MS = 100, FAILURES_TO_GIVE_UP = 3, RISES_WITH_PATHS = 20 };

// Up to this many blocks, a graph costs the watched machine too little to be worth asking about.
enum { UNASKED_GRAPH_BLOCKS = 5000000 };

struct watch {
    const struct options *options;
    pid_t pid;
    struct judge *judge;
    struct symbolizer *symbolizer;
    struct timeline *timeline;
    struct recording *recording; // of the last scan
    struct result *result;       // likewise
    int64_t start_us;
};

static volatile sig_atomic_t interrupted;

static void note_interruption(G_GNUC_UNUSED int signal) {
    interrupted = true;
}

// A second signal ends the command at once.
static void catch_interruptions(void) {
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static uint64_t elapsed_ms(const struct watch *watch) {
    return (uint64_t)(g_get_monotonic_time() - watch->start_us) / G_TIME_SPAN_MILLISECOND;
}

static void forget_scan(struct watch *watch) {
    g_clear_pointer(&watch->result, result_free);
    g_clear_pointer(&watch->recording, recording_free);
}

static bool scan(struct watch *watch, const struct options *options, GError **error) {
    struct recording *recording = recording_new();
    if (!scan_process(recording, watch->symbolizer, watch->pid, options, error)) {
        recording_free(recording);
        return false;
    }
    forget_scan(watch);
    watch->recording = recording;
    watch->result = result_new(recording, watch->symbolizer, watch->judge);
    return true;
}

static bool take_sample(struct watch *watch, uint64_t at_ms, GError **error) {
    if (!scan(watch, watch->options, error)) return false;
    const struct result *result = watch->result;
    double seconds = (double)at_ms / 1000;
    timeline_add(watch->timeline, result, seconds);
    uint64_t lost = result->totals[LEAK_NEW].amount.bytes + result_reclaimed(result).bytes;
    fprintf(stderr, "%12s  %10s reachable  %10s lost\n", timeline_words_seconds(seconds).text,
            words_bytes(result->reachable.bytes).text, words_bytes(lost).text);
    return true;
}

// A watch that is too short for a verdict at the given interval scans more often.
static uint64_t interval_ms(const struct options *options) {
    bool is_too_short = options->for_ms && options->for_ms / options->every_ms < TREND_SAMPLES_NEEDED - 1;
    return is_too_short ? options->for_ms / TREND_SAMPLES_NEEDED + 1 : options->every_ms;
}

// False if the watch is over. Scans that overran their interval are not made up for, unless there would be
// too few for a verdict.
static bool wait_for_next_scan(struct watch *watch) {
    const struct options *options = watch->options;
    uint64_t now = elapsed_ms(watch);
    bool is_time_up = options->for_ms && now >= options->for_ms;
    if (is_time_up && (watch->timeline->scans >= TREND_SAMPLES_NEEDED || watch->timeline->unchecked))
        return false;
    uint64_t due = (now / interval_ms(options) + 1) * interval_ms(options);
    if (now < options->for_ms) due = MIN(due, options->for_ms);
    for (; !interrupted; now = elapsed_ms(watch)) {
        if (!scan_is_alive(watch->pid)) {
            watch->timeline->ending = g_strdup("the process ended");
            return false;
        }
        if (now >= due) return true;
        poll(NULL, 0, (int)MIN(due - now, NAP_MS));
    }
    return false;
}

static void keep_sampling(struct watch *watch) {
    const struct terminal terminal = {stderr, false};
    int failures = 0;
    while (failures < FAILURES_TO_GIVE_UP && wait_for_next_scan(watch)) {
        g_autoptr(GError) error = NULL;
        if (take_sample(watch, elapsed_ms(watch), &error)) {
            failures = 0;
        } else if (scan_is_alive(watch->pid)) {
            failures++;
            terminal_print(&terminal, STYLE_PLAIN, "leaksweep: %s", error->message);
            terminal_end_line(&terminal);
        }
    }
    if (failures == 0 || watch->timeline->ending) return;
    watch->timeline->ending = g_strdup("it stopped answering");
    watch->timeline->unchecked++;
}

static struct holdings *holdings_of(const struct result *result, uint32_t pid) {
    for (guint i = 0; i < result->recording->processes->len; i++) {
        const struct process *process = recording_process(result->recording, i);
        if (process->header.pid == pid && process->nodes) return holdings_new(result, process, NULL);
    }
    return NULL;
}

// Says who holds what grows, from a last scan with the graph.
static void find_paths(struct watch *watch) {
    const struct timeline *timeline = watch->timeline;
    if (timeline->rising[MEMORY_REACHABLE] == 0) return;
    struct options with_graph = *watch->options;
    with_graph.graph = true;
    if (!watch->options->graph && !timeline->ending &&
        watch->result->reachable.blocks <= UNASKED_GRAPH_BLOCKS)
        scan(watch, &with_graph, NULL);

    struct holdings *holdings = NULL;
    for (uint64_t i = 0; i < MIN(timeline->rising[MEMORY_REACHABLE], RISES_WITH_PATHS); i++) {
        struct rise *rise = g_ptr_array_index(timeline->rises, timeline->rising[MEMORY_LOST] + i);
        const struct series *series = rise_series(rise, 0);
        if (!holdings || holdings->process->header.pid != series->track->pid) {
            holdings_free(holdings);
            holdings = holdings_of(watch->result, series->track->pid);
        }
        if (!holdings) continue;
        holdings_find_paths(holdings, series->id, &series->stack);
        if (holdings->ends->len)
            rise->path = holder_words_path(holdings, g_ptr_array_index(holdings->ends, 0));
    }
    holdings_free(holdings);
}

static int run_watch(struct watch *watch, GError **error) {
    catch_interruptions();
    watch->start_us = g_get_monotonic_time();
    if (!take_sample(watch, 0, error)) return STATUS_OWN_ERROR;
    if (!watch->options->for_ms) fputs("leaksweep: Ctrl-C ends the watch and gives the verdict\n", stderr);
    keep_sampling(watch);
    fputc('\n', stderr);
    timeline_conclude(watch->timeline);
    find_paths(watch);

    struct result watched = result_with_sequel(watch->result, (struct sequel){.timeline = watch->timeline});
    struct render_override answer = {timeline_print_text, timeline_print_json, &watched};
    return answer_deliver(&watched, answer, watch->options, error) ? watched.ruling.status : STATUS_OWN_ERROR;
}

int command_watch(const struct options *options, GError **error) {
    struct watch watch = {.options = options};
    if (!scan_parse_pid(options->operands[0], &watch.pid, error)) return STATUS_OWN_ERROR;
    watch.judge = delivery_prepare(options, error);
    if (!watch.judge) return STATUS_OWN_ERROR;
    watch.symbolizer = delivery_symbolizer(options);
    watch.timeline = timeline_new();
    int status = run_watch(&watch, error);
    forget_scan(&watch);
    timeline_free(watch.timeline);
    symbolizer_free(watch.symbolizer);
    judge_free(watch.judge);
    return status;
}
