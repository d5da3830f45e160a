// Parses a command line, one word to a line of the input. Nothing is run.
#include "cli/options.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autofree char *line = g_strconcat("leaksweep\n", text, NULL);
    g_auto(GStrv) words = g_strsplit(line, "\n", -1);
    g_autoptr(GError) error = NULL;
    struct options options;
    bool parsed = options_parse(&options, (int)g_strv_length(words), words, &error);
    if (parsed == (error != NULL)) abort();
    if (parsed && !options.help && !options.version && options.operand_count == 0) abort();
    options_clear(&options);
    return 0;
}
