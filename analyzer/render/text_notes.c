#include "render/text_notes.h"

#include "analysis/judge.h"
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

char *text_origin(const struct stack *stack) {
    if (stack->count == 0) return g_strdup("an unknown place");
    const struct frame *frame = stack->frames[stack->own];
    if (!frame->function && !frame->file) return words_function(frame);
    g_autofree char *function = words_function(frame);
    g_autofree char *place = words_place(frame);
    return g_strdup_printf("%s (%s)", function, place);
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

static void print_process_notes(const struct text_report *report) {
    const struct recording *recording = report->result->recording;
    uint64_t count = 0;
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        bool is_off = process->header.outcome == LEAKS_TURNED_OFF;
        if (!process->stats && !is_off) continue;
        count++;
        if (text_limit(report, count) < count) continue;
        if (process->stats) print_stats(report, process);
        if (!is_off) continue;
        g_autofree char *name = words_process(process);
        g_autofree char *outcome = words_outcome(process);
        text_line(report, STYLE_PLAIN, "note: %s %s", name, outcome);
    }
    text_more(report, count - text_limit(report, count), "more process");
}

static void print_rules(const struct text_report *report, const GArray *used) {
    if (used->len == 0) return;
    text_line(report, STYLE_BOLD, "Suppressions used:");
    uint64_t shown = text_limit(report, used->len);
    for (uint64_t i = 0; i < shown; i++) {
        const struct rule_use *use = &g_array_index(used, struct rule_use, i);
        text_line(report, STYLE_PLAIN, "    %s (%s:%u): %s, %s", use->rule->name, use->rule->origin,
                  use->rule->line, words_count(use->leaks, "leak").text, words_amount(use->amount).text);
    }
    text_more(report, used->len - shown, "more rule");
    terminal_end_line(&report->terminal);
}

static void print_growth(const struct text_report *report, const GArray *grown) {
    if (grown->len == 0) return;
    text_line(report, STYLE_WARNING, "Known leaks that grew:");
    uint64_t shown = text_limit(report, grown->len);
    for (uint64_t i = 0; i < shown; i++) {
        const struct growth *growth = &g_array_index(grown, struct growth, i);
        g_autofree char *origin = text_origin(&growth->leak->site->stack);
        text_line(report, STYLE_PLAIN, "    %s  from %s to %s: %s", growth->entry->id,
                  words_amount(growth->entry->amount).text, words_amount(growth->now).text, origin);
    }
    text_more(report, grown->len - shown, "more leak");
    terminal_end_line(&report->terminal);
}

static void print_stale(const struct text_report *report, const struct findings *findings) {
    if (findings->stale->len == 0 || findings->update.done) return;
    bool is_complete = report->result->recording->run.status == 0 && report->result->unchecked->len == 0;
    text_line(report, STYLE_BOLD, "Entries of %s that no longer match (%s):", findings->baseline,
              is_complete ? "--update-baseline drops them" : "but the run failed or was incomplete");
    uint64_t shown = text_limit(report, findings->stale->len);
    for (uint64_t i = 0; i < shown; i++) {
        const struct baseline_entry *entry = findings->stale->pdata[i];
        g_autoptr(GString) chain = g_string_new(NULL);
        baseline_file_append_chain(chain, entry);
        text_line(report, STYLE_PLAIN, "    %s  %s", entry->id, chain->str);
    }
    text_more(report, findings->stale->len - shown, "more line");
    terminal_end_line(&report->terminal);
}

static void print_findings(const struct text_report *report, const struct findings *findings) {
    print_rules(report, findings->rules_used);
    print_growth(report, findings->grown);
    if (!report->options->quiet) print_stale(report, findings); // one process sees only its share of them
    for (guint i = 0; i < findings->problems->len; i++)
        text_line(report, STYLE_WARNING, "note: %s", (const char *)findings->problems->pdata[i]);
    const struct baseline_update *update = &findings->update;
    if (update->done) {
        text_line(report, STYLE_PLAIN, "note: %s now lists %s: %u added, %u removed%s", findings->baseline,
                  words_count(update->entries, "leak").text, update->added, update->removed,
                  update->partial ? " (the run failed or was incomplete, so none is dropped)" : "");
        if (update->unchecked)
            text_line(report, STYLE_PLAIN, "note: it also lists %s as staying unchecked",
                      words_count(update->unchecked, "program").text);
        if (update->leaves_unchecked)
            text_line(report, STYLE_PLAIN,
                      "hint: if a process is meant to crash or to be killed, --allow-unchecked lists it too");
    } else if (findings->only_hint && !report->options->quiet) {
        g_autofree char *path = words_quote(findings->only_hint);
        text_line(report, STYLE_PLAIN,
                  "hint: there are leaks in system tools; --only %s judges just your own code", path);
    }
}

static void print_module_problems(const struct text_report *report) {
    g_autoptr(GPtrArray) modules = symbolizer_problems(report->result->symbolizer);
    uint64_t shown = text_limit(report, modules->len);
    for (uint64_t i = 0; i < shown; i++) {
        const struct module *module = modules->pdata[i];
        text_line(report, STYLE_PLAIN, "note: no symbols for %s, which %s%s%s", module->path, module->problem,
                  *module->build_id ? "; --debug-dir can supply build " : "", module->build_id);
    }
    text_more(report, modules->len - shown, "more module");
}

void text_notes_print(const struct text_report *report) {
    print_process_notes(report);
    if (report->result->judge) print_findings(report, judge_findings(report->result->judge));
    print_module_problems(report);
}
