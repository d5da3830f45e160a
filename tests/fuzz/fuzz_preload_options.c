// Parses LEAKSWEEP_OPTIONS. Whatever the text, the settings must be ones that the library can act on.
#include "base/options.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct options parsed;

static void require(bool condition) {
    if (!condition) abort();
}

static void complain(const char *what, const char *why) {
    require(strlen(what) > 0 && strlen(why) > 0);
}

static void check_string(const char *string, const char *start) {
    require(string >= parsed.text && string + strlen(string) < parsed.text + parsed.text_used);
    require(strncmp(string, start, strlen(start)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    memset(&parsed, 0, offsetof(struct options, text));
    parsed.depth = OPTIONS_DEFAULT_DEPTH;
    options_parse(&parsed, text, complain);
    free(text);

    require(parsed.depth >= 1 && parsed.depth <= LEAKS_DEPTH_MAX && parsed.exit_code <= UINT8_MAX);
    require(parsed.reclaim <= LEAKS_RECLAIM_SPILL && parsed.text_used <= OPTIONS_TEXT_MAX);
    require(parsed.report_argument_count <= OPTIONS_REPORT_MAX);
    if (parsed.spill_dir) check_string(parsed.spill_dir, "/");
    if (parsed.output) check_string(parsed.output, "/");
    for (size_t i = 0; i < parsed.report_argument_count; i++) check_string(parsed.report_arguments[i], "--");
    return 0;
}
