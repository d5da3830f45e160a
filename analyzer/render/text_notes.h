// The short sections of the text report, between the findings and the verdict, and what they share with it.
#pragma once

#include "render/render.h"
#include "render/terminal.h"

struct text_report {
    const struct result *result;
    const struct render_options *options;
    struct terminal terminal;
};

// Statistics, the rules that were used, the baseline's changes, and hints.
void text_notes_print(const struct text_report *report);

void text_line(const struct text_report *report, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// How many of `count` entries to show.
uint64_t text_limit(const struct text_report *report, uint64_t count);
// Says how many were left out, if any were.
bool text_more(const struct text_report *report, uint64_t count, const char *noun);
// "ring_new (src/ring.c:12)". The caller frees it.
char *text_origin(const struct stack *stack);
