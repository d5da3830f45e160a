// Text for a terminal: colour, users' text made harmless, and stacks.
#pragma once

#include "analysis/result.h"

struct terminal {
    FILE *out;
    bool colour;
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAD, STYLE_WARNING, STYLE_GOOD, STYLE_PLACE };

// True on a terminal, unless NO_COLOR is set or TERM is dumb.
bool terminal_wants_colour(FILE *out);

// Control characters (newlines too) and bytes that are not UTF-8 come out as \xNN. Returns the columns used.
size_t terminal_print(const struct terminal *terminal, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
size_t terminal_put(const struct terminal *terminal, enum style style, const char *text);
void terminal_end_line(const struct terminal *terminal);
// Spaces up to the next column, after `used` characters of one that is `width` wide.
void terminal_pad(const struct terminal *terminal, size_t used, size_t width);

// One indented line for each shown frame, with ">" and the source line at the user's own.
void terminal_print_stack(const struct terminal *terminal, struct symbolizer *symbolizer,
                          const struct stack *stack);
