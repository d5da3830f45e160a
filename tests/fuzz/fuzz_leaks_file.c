// Reads a .leaks file and renders it in every format. The checksum is mended, so that the fuzzer gets past
// it.
#include "analysis/judge.h"
#include "render/render.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GBytes *with_checksum(const uint8_t *data, size_t size) {
    GString *file = g_string_new_len((const char *)data, (gssize)size);
    size_t trailer = sizeof(struct leaks_record) + sizeof(uint64_t);
    if (size >= trailer && size % LEAKS_ALIGNMENT == 0) {
        uint64_t checksum = leaks_checksum(0, data, size - trailer);
        memcpy(file->str + size - sizeof checksum, &checksum, sizeof checksum);
    }
    return g_string_free_to_bytes(file);
}

static void check_round_trip(const struct recording *recording) {
    char *written = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&written, &size);
    recording_write(recording, out);
    fclose(out);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(written, size, free, written);
    struct recording *again = recording_new();
    if (!recording_add_bytes(again, bytes, "", NULL) || again->processes->len != recording->processes->len)
        abort();
    recording_free(again);
}

static void render_all(const struct recording *recording) {
    struct symbolizer *symbolizer = symbolizer_new(NULL, false);
    struct judge *judge = judge_new(&(struct judge_options){0}, NULL);
    struct result *result = result_new(recording, symbolizer, judge);
    FILE *out = fopen("/dev/null", "we");
    struct render_options options = {.show_all = true, .gen_suppressions = true, .show_reachable = true};
    for (const struct render_format *format = render_formats; format->name; format++)
        format->render(result, &options, out);
    fclose(out);
    result_free(result);
    judge_free(judge);
    symbolizer_free(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) bytes = with_checksum(data, size);
    g_autoptr(GError) error = NULL;
    struct recording *recording = recording_new();
    if (recording_add_bytes(recording, bytes, "input", &error)) {
        check_round_trip(recording);
        render_all(recording);
    } else if (!error || recording->processes->len > 0) {
        abort();
    }
    recording_free(recording);
    return 0;
}
