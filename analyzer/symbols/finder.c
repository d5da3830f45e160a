#include "symbols/finder.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fts.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

// libdebuginfod brings curl and TLS with it, which take longer to load than a report takes to print.
struct debuginfod {
    void *client;
    int (*find)(void *client, const unsigned char *build_id, int size, char **path);
    void (*end)(void *client);
};

struct finder {
    char **debug_dirs;
    GHashTable *by_build_id; // of all files under debug_dirs: id -> GPtrArray of paths; made on first need
    struct debuginfod server;
    bool tried_server;
};

typedef bool file_test(const struct elf_file *file);

struct finder *finder_new(char *const *debug_dirs) {
    struct finder *finder = g_new0(struct finder, 1);
    finder->debug_dirs = debug_dirs ? g_strdupv((char **)debug_dirs) : g_new0(char *, 1);
    return finder;
}

void finder_free(struct finder *finder) {
    if (finder->server.client) finder->server.end(finder->server.client);
    g_clear_pointer(&finder->by_build_id, g_hash_table_unref);
    g_strfreev(finder->debug_dirs);
    g_free(finder);
}

static struct elf_file *open_if(const struct process_root *root, const char *path, const char *build_id,
                                file_test *suits) {
    struct elf_file *file = elf_file_open_build(root, path, build_id);
    if (file && !suits(file)) g_clear_pointer(&file, elf_file_close);
    return file;
}

static struct elf_file *from_build_id_tree(const struct process_root *root, const char *tree,
                                           const char *build_id, file_test *suits) {
    if (strlen(build_id) <= 2) return NULL;
    g_autofree char *binary = g_strdup_printf("%s/.build-id/%.2s/%s", tree, build_id, build_id + 2);
    g_autofree char *debug = g_strconcat(binary, ".debug", NULL);
    struct elf_file *file = open_if(root, debug, build_id, suits);
    return file ? file : open_if(root, binary, build_id, suits);
}

static void index_file(GHashTable *index, const char *path) {
    struct elf_file *file = elf_file_open(path);
    if (!file) return;
    GPtrArray *paths = g_hash_table_lookup(index, file->build_id);
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(index, g_strdup(file->build_id), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
    elf_file_close(file);
}

static GHashTable *index_folders(char **folders) {
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *walk = *folders ? fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!walk) return index;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL) index_file(index, entry->fts_path);
    fts_close(walk);
    return index;
}

static struct elf_file *from_folders(struct finder *finder, const char *build_id, file_test *suits) {
    if (!*build_id) return NULL;
    struct elf_file *file = from_build_id_tree(NULL, SYSTEM_DEBUG_DIR, build_id, suits);
    for (char **folder = finder->debug_dirs; *folder && !file; folder++)
        file = from_build_id_tree(NULL, *folder, build_id, suits);
    if (file) return file;
    if (!finder->by_build_id) finder->by_build_id = index_folders(finder->debug_dirs);
    const GPtrArray *paths = g_hash_table_lookup(finder->by_build_id, build_id);
    for (guint i = 0; paths && i < paths->len && !file; i++)
        file = open_if(NULL, paths->pdata[i], build_id, suits);
    return file;
}

static void connect_server(struct debuginfod *server) {
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    void *library = urls && *urls ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
    if (!library) return;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    server->find = dlsym(library, "debuginfod_find_debuginfo");
    server->end = dlsym(library, "debuginfod_end");
    if (begin && server->find && server->end) server->client = begin();
}

static struct elf_file *from_server(struct finder *finder, const char *build_id) {
    if (!*build_id) return NULL;
    if (!finder->tried_server) connect_server(&finder->server);
    finder->tried_server = true;
    if (!finder->server.client) return NULL;
    char *path = NULL;
    int fd = finder->server.find(finder->server.client, (const unsigned char *)build_id, 0, &path);
    if (fd < 0) return NULL;
    close(fd);
    struct elf_file *file = elf_file_open_build(NULL, path, build_id);
    free(path);
    return file;
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum) {
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static char *real_folder_of(const struct elf_file *file) {
    g_autofree char *path = elf_file_real_path(file);
    return g_path_get_dirname(path);
}

static struct elf_file *from_debug_link(const struct finder *finder, const struct elf_file *binary) {
    GElf_Word checksum = 0;
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    if (!name) return NULL;
    g_autofree char *folder = real_folder_of(binary);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
    g_ptr_array_add(paths, g_build_filename(SYSTEM_DEBUG_DIR, folder, name, NULL));
    guint beside_binary = paths->len;
    for (char **own = finder->debug_dirs; *own && !(binary->root && strchr(name, '/')); own++)
        g_ptr_array_add(paths, g_build_filename(*own, name, NULL));
    for (guint i = 0; i < paths->len; i++) {
        struct elf_file *file = open_if(i < beside_binary ? binary->root : NULL, paths->pdata[i],
                                        binary->build_id, elf_file_has_dwarf);
        if (file && (*binary->build_id || has_checksum(file, checksum))) return file;
        elf_file_close(file);
    }
    return NULL;
}

static bool has_symbol_table(const struct elf_file *file) {
    return elf_file_section(file, SHT_SYMTAB);
}

static bool is_anything(const struct elf_file *file) {
    return file;
}

struct elf_file *finder_binary(struct finder *finder, const char *build_id) {
    return from_folders(finder, build_id, elf_file_has_code);
}

struct elf_file *finder_debug_file(struct finder *finder, const char *build_id, const struct elf_file *binary,
                                   bool may_download) {
    struct elf_file *file = binary ? from_debug_link(finder, binary) : NULL;
    if (!file) file = from_folders(finder, build_id, elf_file_has_dwarf);
    if (!file && binary && binary->root)
        file = from_build_id_tree(binary->root, SYSTEM_DEBUG_DIR, build_id, elf_file_has_dwarf);
    if (!file && may_download) file = from_server(finder, build_id);
    return file ? file : from_folders(finder, build_id, has_symbol_table);
}

struct elf_file *finder_shared_dwarf(struct finder *finder, const char *build_id, const char *link,
                                     const struct elf_file *owner) {
    g_autofree char *folder = real_folder_of(owner);
    g_autofree char *path = g_canonicalize_filename(link, folder);
    struct elf_file *file = elf_file_open_build(owner->root, path, build_id);
    if (!file) file = from_folders(finder, build_id, is_anything);
    return file ? file : from_server(finder, build_id);
}
