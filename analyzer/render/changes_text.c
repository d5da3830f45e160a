#include "render/explaining.h"

#include "render/text_notes.h"
#include "render/words.h"

#include <string.h>

static void print_difference(const struct terminal *terminal, enum style style, uint64_t before,
                             uint64_t after) {
    terminal_print(terminal, style, "%c%s", after < before ? '-' : '+',
                   words_bytes(MAX(before, after) - MIN(before, after)).text);
}

static void print_change(const struct terminal *terminal, const struct changes *changes,
                         const struct change *change) {
    g_autofree char *label = g_strdelimit(g_ascii_strup(change_type_name(change->type), -1), "-", ' ');
    enum style style = change->kind == MEMORY_LOST ? STYLE_BAD : STYLE_WARNING;
    terminal_print(terminal, change_is_more(change) ? style : STYLE_GOOD, "%s ", label);
    terminal_print(terminal, STYLE_PLAIN, "%s  ", change->id);
    print_difference(terminal, STYLE_BOLD, change->before.bytes, change->after.bytes);
    terminal_print(terminal, STYLE_PLAIN, " %s", memory_kind_name(change->kind));
    if (change->before.blocks)
        terminal_print(terminal, STYLE_PLAIN, ", from %s", words_amount(change->before).text);
    if (change->before.blocks && change->after.blocks)
        terminal_print(terminal, STYLE_PLAIN, " to %s", words_amount(change->after).text);
    else if (change->after.blocks)
        terminal_print(terminal, STYLE_PLAIN, ", in %s", words_count(change->after.blocks, "block").text);
    terminal_end_line(terminal);
    terminal_print_stack(terminal, changes->after->symbolizer, &change->site->stack);
    terminal_end_line(terminal);
}

static void print_totals(const struct terminal *terminal, const struct changes *changes,
                         enum memory_kind kind) {
    uint64_t before = changes->totals[kind].before.bytes;
    uint64_t after = changes->totals[kind].after.bytes;
    terminal_print(terminal, STYLE_PLAIN, "leaksweep: %s %s -> %s (", memory_kind_name(kind),
                   words_bytes(before).text, words_bytes(after).text);
    print_difference(terminal, STYLE_BOLD, before, after);
    const char *separator = "): ";
    for (enum change_type type = 0; type < CHANGE_TYPE_COUNT; type++) {
        uint64_t count = changes->totals[kind].counts[type];
        if (count == 0) continue;
        g_autofree char *verb = g_strdelimit(g_strdup(change_type_name(type)), "-", ' ');
        terminal_print(terminal, STYLE_PLAIN, "%s%s %s", separator, words_number(count).text, verb);
        separator = ", ";
    }
    if (strcmp(separator, ", ") != 0) terminal_print(terminal, STYLE_PLAIN, "): no change");
    terminal_end_line(terminal);
}

// The limit holds for each of lost and reachable, and for each of more and less.
void changes_print_text(const void *data, const struct render_options *options, FILE *out) {
    const struct changes *changes = data;
    const struct terminal terminal = {out, options->colour};
    const struct text_report report = {changes->after, options, terminal};
    uint64_t counts[MEMORY_KIND_COUNT][2] = {0};
    uint64_t left_out = 0;
    for (guint i = 0; i < changes->list->len; i++) {
        const struct change *change = &g_array_index(changes->list, struct change, i);
        if (counts[change->kind][change_is_more(change)]++ < text_limit(&report, UINT64_MAX))
            print_change(&terminal, changes, change);
        else
            left_out++;
    }
    if (text_more(&report, left_out, "smaller change")) terminal_end_line(&terminal);
    struct view *view = view_new(changes->after, options->limit);
    text_notes_print(&report, view, TEXT_TOPICS | TOPIC(GAPS));
    view_free(view);
    print_totals(&terminal, changes, MEMORY_LOST);
    print_totals(&terminal, changes, MEMORY_REACHABLE);
    if (changes->unchecked == 0) return;
    terminal_print(&terminal, STYLE_WARNING, "leaksweep: the comparison is incomplete: %s not checked",
                   words_count(changes->unchecked, "process").text);
    terminal_end_line(&terminal);
}
