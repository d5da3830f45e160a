#include "read/interned.h"

#include <glib.h>

// Not g_intern_string(), which loses its table each time that it grows.
const char *interned(const char *text) {
    static GStringChunk *strings;
    if (!strings) strings = g_string_chunk_new(1 << 16);
    return g_string_chunk_insert_const(strings, text);
}
