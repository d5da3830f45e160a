#include "render/repository.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct repository {
    char *top;
    bool is_checkout;
    GHashTable *paths; // a path -> the relative one, or NULL
};

// The nearest folder at or above `start` that has a .git, or NULL.
static char *checkout_around(const char *start) {
    g_autofree char *folder = g_strdup(start);
    for (char *slash = folder + strlen(folder); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        g_autofree char *marker = g_strconcat(folder, "/.git", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS)) return g_steal_pointer(&folder);
    }
    return NULL;
}

struct repository *repository_new(void) {
    struct repository *repository = g_new(struct repository, 1);
    g_autofree char *here = realpath(".", NULL);
    repository->top = here ? checkout_around(here) : NULL;
    repository->is_checkout = repository->top != NULL;
    if (!repository->top) repository->top = g_steal_pointer(&here);
    repository->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return repository;
}

void repository_free(struct repository *repository) {
    g_free(repository->top);
    g_hash_table_unref(repository->paths);
    g_free(repository);
}

static char *path_below(const char *top, const char *path) {
    return top && g_str_has_prefix(path, top) && path[strlen(top)] == '/' ? g_strdup(path + strlen(top) + 1)
                                                                          : NULL;
}

static char *find_relative_path(const struct repository *repository, const char *path) {
    // The build mapped its prefix away.
    if (!g_path_is_absolute(path)) {
        while (g_str_has_prefix(path, "../")) path += strlen("../");
        return g_strdup(path);
    }
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *checkout = repository->is_checkout ? NULL : checkout_around(real ? real : path);
    const char *top = checkout ? checkout : repository->top;
    char *relative = real ? path_below(top, real) : NULL;
    return relative ? relative : path_below(top, path);
}

const char *repository_relative_path(struct repository *repository, const char *path) {
    if (!g_hash_table_contains(repository->paths, path))
        g_hash_table_insert(repository->paths, g_strdup(path), find_relative_path(repository, path));
    return g_hash_table_lookup(repository->paths, path);
}
