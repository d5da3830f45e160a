// The short sections of the text report, between the findings and the verdict, and what they share with it.
#pragma once

#include "render/render.h"
#include "render/terminal.h"
#include "render/view.h"

struct text_report {
    const struct result *result;
    const struct render_options *options;
    struct terminal terminal;
};

// The others are told beside the findings that they concern.
#define TEXT_TOPICS (ALL_TOPICS & ~(TOPIC(UNCHECKED) | TOPIC(GAPS)))

// Statistics, and the view's sections in the set `topics`.
void text_notes_print(const struct text_report *report, const struct view *view, unsigned topics);

void text_line(const struct text_report *report, enum style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// How many of `count` entries to show.
uint64_t text_limit(const struct text_report *report, uint64_t count);
// Says how many were left out, if any were.
bool text_more(const struct text_report *report, uint64_t count, const char *noun);
enum style text_style(enum tone tone);
