// Any input is refused with a message, or is read, and then survives being written and read again.
#include "read/baseline_file.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GString *rewrite(const void *data, size_t size) {
    g_autoptr(GBytes) content = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    struct baseline_file *file = baseline_file_parse("input", content, &error);
    if (!file == !error) abort();
    GString *text = file ? baseline_file_format(file) : NULL;
    baseline_file_free(file);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GString) once = rewrite(data, size);
    if (!once) return 0;
    g_autoptr(GString) twice = rewrite(once->str, once->len);
    if (!twice || !g_string_equal(once, twice)) abort();
    return 0;
}
