#include "render/render.h"

const struct render_format render_formats[] = {
    {"text", ".txt", render_text, false},       {"json", ".json", render_json, false},
    {"sarif", ".sarif", render_sarif, false},   {"junit", ".xml", render_junit, false},
    {"html", ".html", render_html, true},       {"pprof", ".pb", render_pprof, true},
    {"folded", ".folded", render_folded, true}, {NULL, NULL, NULL, false},
};

const struct render_format *render_format_of_path(const char *path) {
    const char *extension = strrchr(path, '.');
    for (const struct render_format *format = render_formats; extension && format->name; format++)
        if (g_ascii_strcasecmp(extension, format->extension) == 0) return format;
    return NULL;
}
