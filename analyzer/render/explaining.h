// The text and the JSON of `why`, `diff` and `watch`.
#pragma once

#include "analysis/explanation.h"
#include "analysis/timeline.h"
#include "render/render.h"

#include <jansson.h>

typedef void explaining_printer(const void *data, const struct render_options *options, FILE *out);

explaining_printer explanation_print_text, explanation_print_json; // of a struct explanation
explaining_printer changes_print_text, changes_print_json;         // of a struct changes
explaining_printer timeline_print_text, timeline_print_json;       // of a struct result with a timeline

// Parts that the HTML page shares. Each describes at most `limit` holders or rises.
json_t *explanation_json_of_holders(const struct holdings *holdings, uint64_t limit);
json_t *timeline_json(const struct timeline *timeline, uint64_t limit);
