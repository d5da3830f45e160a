#include "render/explaining.h"

#include "render/holder_words.h"
#include "render/text_notes.h"
#include "render/words.h"

enum { SIZE_COLUMNS = 10, INDENT = 2 };

static void print_process(const struct terminal *terminal, const struct holdings *holdings) {
    g_autofree char *name = words_process(holdings->process);
    terminal_print(terminal, STYLE_BOLD, "%s", name);
    terminal_print(terminal, STYLE_PLAIN, ": %s reachable", words_amount(holdings->total).text);
    terminal_end_line(terminal);
    terminal_end_line(terminal);
}

static void print_step(const struct terminal *terminal, const struct holdings *holdings,
                       const struct holder *step, uint64_t bytes) {
    g_autofree char *words = holder_words_step(holdings, step);
    terminal_print(terminal, STYLE_PLAIN, "  %*s  ", SIZE_COLUMNS, words_bytes(bytes).text);
    terminal_print(terminal, STYLE_DIM, "%s  ", holdings_site(holdings, step)->id);
    terminal_print(terminal, STYLE_PLAIN, "%*s%s", (int)(step->depth - 1) * INDENT, "", words);
    const struct frame *origin = holdings_origin(holdings, step);
    if (origin && origin->function) {
        g_autofree char *place = words_place(origin);
        terminal_print(terminal, STYLE_PLACE, "  %s", place);
    }
    terminal_end_line(terminal);
}

static void print_heading(const struct terminal *terminal, const char *label, uint64_t bytes,
                          const struct holdings *holdings, const char *path) {
    terminal_print(terminal, STYLE_WARNING, "%s ", label);
    terminal_print(terminal, STYLE_PLAIN, "%s (%.0f%%)  ", words_bytes(bytes).text,
                   100 * (double)bytes / (double)MAX(holdings->total.bytes, 1));
    terminal_print(terminal, STYLE_BOLD, "%s", path);
    terminal_end_line(terminal);
}

static void print_rest(const struct terminal *terminal, const char *noun, struct leaks_amount rest) {
    if (rest.blocks == 0) return;
    terminal_print(terminal, STYLE_DIM, "... and %s with %s (--all shows them)",
                   words_count(rest.blocks, noun).text, words_bytes(rest.bytes).text);
    terminal_end_line(terminal);
    terminal_end_line(terminal);
}

static void print_holder(const struct terminal *terminal, const struct holdings *holdings,
                         const struct holder *root) {
    g_autofree char *path = holder_words_main_path(holdings, root);
    g_autofree char *description = holder_words_root(holdings, root);
    print_heading(terminal, "HOLDER", root->total.bytes, holdings, path);
    terminal_print(terminal, STYLE_DIM, "  %s", description);
    terminal_end_line(terminal);
    for (const struct holder *step = root->child; step; step = holder_next_listed(step))
        print_step(terminal, holdings, step, step->total.bytes);
    terminal_end_line(terminal);
}

static void print_holders(const struct terminal *terminal, const struct holdings *holdings, uint64_t limit) {
    struct leaks_amount rest = {0};
    uint64_t count = 0;
    for (const struct holder *root = holdings->tree.largest; root; root = root->sibling) {
        if (count++ < limit)
            print_holder(terminal, holdings, root);
        else
            amount_add(&rest, (struct leaks_amount){1, root->total.bytes});
    }
    print_rest(terminal, "smaller holder", rest);
}

static void print_paths(const struct terminal *terminal, const struct holdings *holdings, uint64_t limit) {
    struct leaks_amount rest = {0};
    for (guint i = 0; i < holdings->ends->len; i++) {
        const struct holder *end = g_ptr_array_index(holdings->ends, i);
        if (i >= limit) {
            amount_add(&rest, (struct leaks_amount){1, end->wanted.bytes});
            continue;
        }
        g_autofree char *path = holder_words_path(holdings, end);
        print_heading(terminal, "PATH", end->wanted.bytes, holdings, path);
        g_autoptr(GPtrArray) steps = holder_steps_to(end);
        for (guint j = 0; j < steps->len; j++) {
            const struct holder *step = g_ptr_array_index(steps, j);
            print_step(terminal, holdings, step, step->own.bytes);
        }
        terminal_end_line(terminal);
    }
    print_rest(terminal, "other path", rest);
}

static void print_site(const struct terminal *terminal, const struct explanation *explanation) {
    terminal_print(terminal, STYLE_BOLD, "SITE %s", explanation->id);
    terminal_end_line(terminal);
    terminal_print_stack(terminal, explanation->result->symbolizer, &explanation->site->stack);
    terminal_end_line(terminal);
    if (explanation->lost.blocks == 0) return;
    terminal_print(terminal, STYLE_BAD, "%s lost", words_amount(explanation->lost).text);
    terminal_print(terminal, STYLE_PLAIN, ": no root leads there");
    terminal_end_line(terminal);
    terminal_end_line(terminal);
}

void explanation_print_text(const void *data, const struct render_options *options, FILE *out) {
    const struct explanation *explanation = data;
    const struct terminal terminal = {out, options->colour};
    const struct text_report report = {explanation->result, options, terminal};
    if (explanation->id) print_site(&terminal, explanation);
    struct leaks_amount total = {0};
    for (guint i = 0; i < explanation->holdings->len; i++) {
        const struct holdings *holdings = g_ptr_array_index(explanation->holdings, i);
        amount_add(&total, holdings->total);
        print_process(&terminal, holdings);
        (explanation->id ? print_paths : print_holders)(&terminal, holdings, text_limit(&report, UINT64_MAX));
    }
    struct view *view = view_new(explanation->result, options->limit);
    text_notes_print(&report, view, TOPIC(TURNED_OFF) | TOPIC(SYMBOLS));
    view_free(view);
    text_line(&report, STYLE_PLAIN, "leaksweep: %s reachable%s", words_amount(total).text,
              explanation->id ? " from this site" : "; `leaksweep why FILE ID` shows the paths to one site");
}
