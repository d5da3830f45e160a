#include "render/explaining.h"

#include "render/text_notes.h"
#include "render/timeline_words.h"

static void print_rise(const struct terminal *terminal, struct symbolizer *symbolizer,
                       const struct rise *rise) {
    const struct series *series = rise_series(rise, 0);
    g_autofree char *description = timeline_words_rise(rise);
    if (series->kind == MEMORY_LOST)
        terminal_print(terminal, STYLE_BAD, "LOST ");
    else
        terminal_print(terminal, STYLE_WARNING, "GROWING ");
    terminal_print(terminal, STYLE_PLAIN, "%s  ", series->id);
    terminal_print(terminal, STYLE_BOLD, "%s", timeline_words_rate(rise).text);
    terminal_print(terminal, STYLE_PLAIN, ", %s", description);
    terminal_end_line(terminal);
    terminal_print_stack(terminal, symbolizer, &series->stack);
    g_autofree char *gaps = words_gaps(&(struct process){.header.gaps = series->track->gaps});
    if (series->kind == MEMORY_LOST && gaps) {
        terminal_print(terminal, STYLE_WARNING, "  this may be no leak, as every scan was incomplete: %s",
                       gaps);
        terminal_end_line(terminal);
    }
    if (rise->path) {
        terminal_print(terminal, STYLE_PLAIN, "  held by ");
        terminal_print(terminal, STYLE_BOLD, "%s", rise->path);
        terminal_end_line(terminal);
    }
    terminal_end_line(terminal);
}

static void print_settled(const struct terminal *terminal, struct symbolizer *symbolizer,
                          const struct rise *rise) {
    terminal_print(terminal, STYLE_DIM, "SETTLED %s  ", rise_series(rise, 0)->id);
    terminal_print(terminal, STYLE_PLAIN, "rose to %s", words_amount(rise->now).text);
    terminal_end_line(terminal);
    terminal_print_stack(terminal, symbolizer, &rise_series(rise, 0)->stack);
    terminal_end_line(terminal);
}

// The limit holds for each of lost and growing.
void timeline_print_text(const void *data, const struct render_options *options, FILE *out) {
    const struct result *result = data;
    const struct timeline *timeline = result->sequel.timeline;
    const struct terminal terminal = {out, options->colour};
    const struct text_report report = {result, options, terminal};
    uint64_t counts[MEMORY_KIND_COUNT] = {0};
    uint64_t left_out = 0;
    for (guint i = 0; i < timeline->rises->len; i++) {
        const struct rise *rise = g_ptr_array_index(timeline->rises, i);
        if (counts[rise_series(rise, 0)->kind]++ < text_limit(&report, UINT64_MAX))
            print_rise(&terminal, result->symbolizer, rise);
        else
            left_out++;
    }
    if (text_more(&report, left_out, "slower site")) terminal_end_line(&terminal);
    for (guint i = 0; options->show_all && i < timeline->settled->len; i++)
        print_settled(&terminal, result->symbolizer, g_ptr_array_index(timeline->settled, i));
    struct view *view = view_new(result, options->limit);
    text_notes_print(&report, view, TEXT_TOPICS);
    terminal_print(&terminal, STYLE_PLAIN, "leaksweep: ");
    terminal_put(&terminal, text_style(view->tone), view->headline);
    text_line(&report, STYLE_PLAIN, "; %s", view->summary);
    view_free(view);
}
