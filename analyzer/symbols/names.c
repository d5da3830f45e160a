#include "symbols/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <unistd.h>

struct names {
    GStringChunk *strings;
    GHashTable *demangled; // by the address of the symbol in `strings`
    char *working_folder;  // ends in a slash
};

struct names *names_new(void) {
    struct names *names = g_new(struct names, 1);
    char *folder = getcwd(NULL, 0);
    *names = (struct names){g_string_chunk_new(1 << 16), g_hash_table_new(NULL, NULL),
                            g_strconcat(folder ? folder : "/", "/", NULL)};
    free(folder);
    return names;
}

void names_free(struct names *names) {
    g_string_chunk_free(names->strings);
    g_hash_table_unref(names->demangled);
    g_free(names->working_folder);
    g_free(names);
}

bool name_is_mangled(const char *name) {
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

// Not every dot starts a suffix: Rust and Go have them inside names.
static bool starts_suffix(const char *text) {
    static const char *const suffixes[] = {".part.", ".isra.",   ".constprop.", ".cold",        ".lto_priv.",
                                           ".llvm.", ".__uniq.", ".localalias", ".specialized."};
    if (*text != '.') return *text == '@';
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_prefix(text, suffixes[i]) && text[-1] != '.') return true;
    return text[1] != '\0' && text[1 + strspn(text + 1, "0123456789")] == '\0';
}

struct name names_of_symbol(struct names *names, const char *raw) {
    size_t length = *raw ? 1 : 0;
    while (raw[length] && !starts_suffix(raw + length)) length++;
    g_autofree char *plain = g_strndup(raw, length);
    char *symbol = g_string_chunk_insert_const(names->strings, plain);
    if (!name_is_mangled(symbol)) return (struct name){symbol, symbol};

    char *demangled = g_hash_table_lookup(names->demangled, symbol);
    if (!demangled) {
        // Rust's older scheme is also valid C++, so it goes first.
        char *text = rust_demangle(symbol, 0);
        if (!text) text = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
        demangled = text ? g_string_chunk_insert_const(names->strings, text) : symbol;
        free(text);
        g_hash_table_insert(names->demangled, symbol, demangled);
    }
    return (struct name){symbol, demangled};
}

static const char *tidy_path(struct names *names, const char *absolute) {
    g_autofree char *path = g_canonicalize_filename(absolute, "/");
    // ".." leads elsewhere if the build folder was a link.
    char *real = strstr(absolute, "/../") && access(path, F_OK) != 0 ? realpath(absolute, NULL) : NULL;
    const char *stored = g_string_chunk_insert_const(names->strings, real ? real : path);
    free(real);
    return stored;
}

const char *names_source_path(struct names *names, const char *folder, const char *file) {
    if (g_path_is_absolute(file)) return tidy_path(names, file);
    if (folder && g_path_is_absolute(folder)) {
        g_autofree char *joined = g_build_filename(folder, file, NULL);
        return tidy_path(names, joined);
    }
    while (g_str_has_prefix(file, "./")) file += 2;
    return g_string_chunk_insert_const(names->strings, file);
}

const char *names_shorten_path(const struct names *names, const char *path) {
    return g_str_has_prefix(path, names->working_folder) ? path + strlen(names->working_folder) : path;
}
