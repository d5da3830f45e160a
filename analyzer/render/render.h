// The formats of a report. A renderer writes to a stream; its caller checks the stream for errors.
#pragma once

#include "analysis/result.h"

struct render_options {
    bool colour;
    bool quiet;            // text: nothing at all unless something needs attention
    bool show_all;         // text: every leak in full, and those that are not new
    bool gen_suppressions; // text: a rule after each new leak
    bool show_reachable;   // text, JSON: the sites of reachable memory too
    bool allow_unchecked;  // for the judge, which the renderers ask
    uint64_t limit;        // text: how many entries of a kind to show before summing up the rest; 0 for all
};

typedef void render_function(const struct result *result, const struct render_options *options, FILE *out);

render_function render_text, render_json, render_sarif, render_junit, render_html, render_pprof,
    render_folded;

struct render_format {
    const char *name;
    const char *extension;
    render_function *render;
    bool shows_reachable_sites;
};

// Ends with an entry of NULLs. The first is text.
extern const struct render_format render_formats[];

// By its extension; or NULL.
const struct render_format *render_format_of_path(const char *path);
