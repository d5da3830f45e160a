#include "read/lines.h"

#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
enum { QUOTED_MAX = 60 };

static bool read_all(FILE *file, const char *path, GByteArray *content, GError **error) {
    for (;;) {
        guint8 chunk[1 << 16];
        size_t size = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file)) return failure_from_errno(error, "cannot read %s", path);
        g_byte_array_append(content, chunk, (guint)size);
        if (content->len > LINES_MAX_MIB << 20)
            return failure_set(error, "%s: larger than the limit of %d MiB", path, LINES_MAX_MIB);
        if (feof(file)) return true;
    }
}

GBytes *lines_load(const char *path, GError **error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        failure_from_errno(error, "cannot read %s", path);
        return NULL;
    }
    g_autoptr(GByteArray) content = g_byte_array_new();
    bool complete = read_all(file, path, content, error);
    fclose(file);
    return complete ? g_byte_array_free_to_bytes(g_steal_pointer(&content)) : NULL;
}

bool lines_open(struct lines *lines, const char *name, GBytes *content, GError **error) {
    size_t size = 0;
    const char *data = g_bytes_get_data(content, &size);
    *lines = (struct lines){.name = name, .text = g_strndup(size ? data : "", size)};
    lines->next = lines->text;
    if (strlen(lines->text) == size) return true;
    while (lines_next(lines)) continue;
    return lines_fail(lines, error, "has a NUL byte, so it is binary or UTF-16; it must be UTF-8 text", NULL);
}

void lines_clear(struct lines *lines) {
    g_clear_pointer(&lines->text, g_free);
}

char *lines_next(struct lines *lines) {
    char *line = lines->next;
    if (!*line) return NULL;
    char *end = line + strcspn(line, "\r\n");
    lines->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    lines->number++;
    *end = '\0';
    // On any line, since people join files with cat.
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) line += strlen(BYTE_ORDER_MARK);
    for (char *at = line; (at = strstr(at, LINES_NO_BREAK_SPACE));) at[0] = at[1] = ' ';
    return g_strstrip(line);
}

char *lines_next_statement(struct lines *lines) {
    char *line = lines_next(lines);
    while (line && (!*line || *line == '#')) line = lines_next(lines);
    return line;
}

bool lines_fail(const struct lines *lines, GError **error, const char *cause, const char *found) {
    unsigned number = MAX(lines->number, 1);
    if (!found) return failure_set(error, "%s:%u: %s", lines->name, number, cause);
    return failure_set(error, "%s:%u: %s: '%.*s%s'", lines->name, number, cause, QUOTED_MAX, found,
                       strlen(found) > QUOTED_MAX ? "..." : "");
}
