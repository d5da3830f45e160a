#include "render/text_notes.h"

#include "render/words.h"

void text_line(const struct text_report *report, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    terminal_put(&report->terminal, style, text);
    terminal_end_line(&report->terminal);
}

uint64_t text_limit(const struct text_report *report, uint64_t count) {
    return report->options->limit ? MIN(count, report->options->limit) : count;
}

bool text_more(const struct text_report *report, uint64_t count, const char *noun) {
    if (count) text_line(report, STYLE_BOLD, "... and %s (--all shows them)", words_count(count, noun).text);
    return count;
}

enum style text_style(enum tone tone) {
    static const enum style styles[] = {
        [TONE_GOOD] = STYLE_GOOD, [TONE_WARNING] = STYLE_WARNING, [TONE_BAD] = STYLE_BAD};
    return styles[tone];
}

static double milliseconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e6;
}

static void print_stats(const struct text_report *report, const struct process *process) {
    const struct leaks_stats *stats = process->stats;
    g_autofree char *name = words_process(process);
    text_line(report, STYLE_BOLD, "STATS  %s", name);
    text_line(report, STYLE_PLAIN, "    heap        %s in use, %s free", words_bytes(stats->heap_in_use).text,
              words_bytes(stats->heap_free).text);
    if (process->header.reclaim != LEAKS_RECLAIM_OFF) {
        text_line(report, STYLE_PLAIN, "    cycles      %s", words_number(stats->cycles).text);
        text_line(report, STYLE_PLAIN, "    time        mark %.2f ms, sweep %.2f ms",
                  milliseconds(stats->mark_ns), milliseconds(stats->sweep_ns));
        text_line(report, STYLE_PLAIN, "    reclaimed   %s", words_amount(stats->reclaimed).text);
    }
    if (process->header.reclaim == LEAKS_RECLAIM_SPILL)
        text_line(report, STYLE_PLAIN, "    spilled     %s on disk", words_bytes(stats->spilled_bytes).text);
    text_line(report, STYLE_PLAIN, "    pause       longest %.2f ms, total %.2f ms",
              milliseconds(stats->longest_pause_ns), milliseconds(stats->total_pause_ns));
    terminal_end_line(&report->terminal);
}

static void print_all_stats(const struct text_report *report) {
    const struct recording *recording = report->result->recording;
    uint64_t count = 0;
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (!process->stats) continue;
        count++;
        if (text_limit(report, count) == count) print_stats(report, process);
    }
    text_more(report, count - text_limit(report, count), "more process");
}

static void print_section(const struct text_report *report, const struct section *section) {
    if (section->lines->len == 0) return;
    if (!section->label)
        text_line(report, section->is_warning ? STYLE_WARNING : STYLE_BOLD, "%s:", section->title);
    for (guint i = 0; i < section->lines->len; i++) {
        const char *line = section->lines->pdata[i];
        if (section->label)
            text_line(report, section->is_warning ? STYLE_WARNING : STYLE_PLAIN, "%s: %s", section->label,
                      line);
        else
            text_line(report, STYLE_PLAIN, "    %s", line);
    }
    text_more(report, section->left_out, section->noun);
    if (!section->label) terminal_end_line(&report->terminal);
}

void text_notes_print(const struct text_report *report, const struct view *view, unsigned topics) {
    print_all_stats(report);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (topics >> topic & 1) print_section(report, &view->sections[topic]);
}
