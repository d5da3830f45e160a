#include "render/terminal.h"

#include "render/words.h"

#include <unistd.h>

enum { WIDEST_COLUMN = 48, LONGEST_SOURCE = 120, COLUMN_GAP = 3, SHORTEST_REPEAT = 4 };

bool terminal_wants_colour(FILE *out) {
    const char *refusal = g_getenv("NO_COLOR");
    return !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 && isatty(fileno(out));
}

// Format characters include those that reverse the text around them.
static bool is_harmless(gunichar character) {
    return g_unichar_validate(character) && !g_unichar_iscntrl(character) &&
           g_unichar_type(character) != G_UNICODE_FORMAT;
}

// Only counts the columns if `out` is NULL.
static size_t put_escaped(FILE *out, const char *text) {
    size_t columns = 0;
    while (*text) {
        size_t length = 0;
        while (text[length] >= ' ' && text[length] <= '~') length++;
        columns += length;
        gunichar character = length ? 0 : g_utf8_get_char_validated(text, -1);
        if (character && is_harmless(character)) {
            length = (size_t)g_unichar_to_utf8(character, NULL);
            if (!g_unichar_iszerowidth(character)) columns += g_unichar_iswide(character) ? 2 : 1;
        }
        if (length) {
            if (out) fwrite_unlocked(text, 1, length, out);
            text += length;
        } else {
            if (out) fprintf(out, "\\x%02x", (unsigned char)*text);
            columns += strlen("\\xNN");
            text++;
        }
    }
    return columns;
}

size_t terminal_put(const struct terminal *terminal, enum style style, const char *text) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m",       [STYLE_DIM] = "\033[2m",     [STYLE_BAD] = "\033[1;31m",
        [STYLE_WARNING] = "\033[1;33m", [STYLE_GOOD] = "\033[1;32m", [STYLE_PLACE] = "\033[36m"};
    bool styled = terminal->colour && style != STYLE_PLAIN;
    if (styled) fputs_unlocked(codes[style], terminal->out);
    size_t columns = put_escaped(terminal->out, text);
    if (styled) fputs_unlocked("\033[0m", terminal->out);
    return columns;
}

size_t terminal_print(const struct terminal *terminal, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return terminal_put(terminal, style, text);
}

void terminal_end_line(const struct terminal *terminal) {
    fputc_unlocked('\n', terminal->out);
}

void terminal_pad(const struct terminal *terminal, size_t used, size_t width) {
    for (size_t i = MIN(used, width); i < width + COLUMN_GAP; i++) fputc_unlocked(' ', terminal->out);
}

static void print_source(const struct terminal *terminal, const char *line) {
    size_t length = strnlen(line, LONGEST_SOURCE);
    while (length > 0 && ((unsigned char)line[length] & 0xc0) == 0x80) length--; // not inside a character
    g_autofree char *start = g_strdelimit(g_strndup(line, length), "\t", ' ');
    terminal_put(terminal, STYLE_PLAIN, start);
    if (line[length]) terminal_put(terminal, STYLE_DIM, "...");
}

struct row {
    char *function;
    char *place;
};

static void print_row(const struct terminal *terminal, const struct row *row, size_t function_width,
                      enum style style, bool is_marked, const char *source) {
    terminal_put(terminal, is_marked ? STYLE_BOLD : STYLE_PLAIN, is_marked ? "  > " : "    ");
    size_t used = terminal_put(terminal, is_marked ? STYLE_BOLD : style, row->function);
    if (row->place) {
        terminal_pad(terminal, used, function_width);
        terminal_put(terminal, style == STYLE_DIM ? STYLE_DIM : STYLE_PLACE, row->place);
    }
    if (source) {
        terminal_pad(terminal, 0, 0);
        print_source(terminal, source);
    }
    terminal_end_line(terminal);
}

void terminal_print_stack(const struct terminal *terminal, struct symbolizer *symbolizer,
                          const struct stack *stack) {
    struct row *rows = g_new(struct row, stack->shown);
    size_t width = 0;
    for (uint32_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        rows[i] =
            (struct row){words_function(frame), frame->function || frame->file ? words_place(frame) : NULL};
        size_t columns = put_escaped(NULL, rows[i].function);
        if (rows[i].place && columns <= WIDEST_COLUMN) width = MAX(width, columns);
    }
    for (uint32_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        bool is_marked = i == stack->own;
        bool is_dim = !frame->is_own && !is_marked && stack->frames[stack->own]->is_own;
        print_row(terminal, &rows[i], width, is_dim ? STYLE_DIM : STYLE_PLAIN, is_marked,
                  is_marked ? symbolizer_source_line(symbolizer, frame) : NULL);
        uint32_t repeats = 0;
        while (i + repeats + 1 < stack->shown && stack->frames[i + repeats + 1] == frame) repeats++;
        if (repeats < SHORTEST_REPEAT) continue;
        terminal_print(terminal, STYLE_DIM, "    ... %u more times", repeats);
        terminal_end_line(terminal);
        i += repeats;
    }
    for (uint32_t i = 0; i < stack->shown; i++) {
        g_free(rows[i].function);
        g_free(rows[i].place);
    }
    g_free(rows);
    if (stack->count > 0 && !(stack->truncated && stack->shown == stack->count)) return;
    terminal_put(terminal, STYLE_DIM,
                 stack->count ? "    ... (--depth keeps more frames)" : "    (no stack)");
    terminal_end_line(terminal);
}
