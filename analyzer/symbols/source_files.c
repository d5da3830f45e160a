#include "symbols/source_files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 64 << 20 };

struct source_file {
    char *text;
    GPtrArray *lines; // into `text`
};

static void source_file_free(void *data) {
    struct source_file *file = data;
    g_free(file->text);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

GHashTable *source_files_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_free);
}

static struct source_file *source_file_read(const char *path) {
    struct source_file *file = g_new0(struct source_file, 1);
    file->lines = g_ptr_array_new();
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE || !g_file_get_contents(path, &file->text, NULL, NULL))
        return file;
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *rest = file->text + (g_str_has_prefix(file->text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    while (rest) g_ptr_array_add(file->lines, strsep(&rest, "\n"));
    return file;
}

static struct source_file *source_file_read_in(const struct process_root *root, const char *path) {
    int place = process_root_find(root, path);
    g_autofree char *through = process_root_path_through(place);
    struct source_file *file = source_file_read(through);
    if (place >= 0) close(place);
    return file;
}

const char *source_files_line(GHashTable *files, const struct process_root *root, const char *path,
                              uint32_t line) {
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)root, path);
    struct source_file *file = g_hash_table_lookup(files, key);
    if (!file) {
        file = root ? source_file_read_in(root, path) : source_file_read(path);
        g_hash_table_insert(files, g_steal_pointer(&key), file);
    }
    if (line == 0 || line > file->lines->len) return NULL;
    const char *text = g_strstrip(g_ptr_array_index(file->lines, line - 1));
    return *text ? text : NULL;
}
