#include "cli/environment.h"

#include "format/channel.h"
#include "format/options.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY_NAME "libleaksweep.so"
#define SPECIAL_TO_THE_LOADER " :$"

static char *find_library(GError **error) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) self = realpath((const char *)getauxval(AT_EXECFN), NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    free(self);
    g_autofree char *library = g_canonicalize_filename("../lib/" LIBRARY_NAME, folder);
    if (access(library, R_OK) == 0) return g_steal_pointer(&library);
    failure_from_errno(error, "cannot find the library %s", library);
    return NULL;
}

// Others may pass through the folder, for the sake of processes that change their user.
static char *link_to(const char *library, GError **error) {
    const char *place = g_get_tmp_dir();
    if (!g_path_is_absolute(place) || strpbrk(place, SPECIAL_TO_THE_LOADER)) place = "/tmp";
    g_autofree char *folder = g_build_filename(place, "leaksweep-XXXXXX", NULL);
    if (mkdtemp(folder)) {
        g_autofree char *link = g_build_filename(folder, LIBRARY_NAME, NULL);
        if (chmod(folder, S_IRWXU | S_IXGRP | S_IXOTH) == 0 && symlink(library, link) == 0)
            return g_steal_pointer(&link);
    }
    failure_from_errno(error, "LD_PRELOAD cannot hold the path %s, and no link to it can be made in %s",
                       library, place);
    rmdir(folder);
    return NULL;
}

// Without any other copy of the library, such as that of a launcher around this one.
static char *preload_list(const char *library) {
    GString *list = g_string_new(library);
    const char *inherited = g_getenv("LD_PRELOAD");
    g_auto(GStrv) others = g_strsplit_set(inherited ? inherited : "", " :", -1);
    for (char **other = others; *other; other++) {
        g_autofree char *name = g_path_get_basename(*other);
        if (**other && strcmp(name, LIBRARY_NAME) != 0) g_string_append_printf(list, ":%s", *other);
    }
    return g_string_free(list, false);
}

static bool needs_reachable_sites(const struct options *options) {
    for (char **path = options->reports; *path; path++)
        if (options_report_format(options, *path)->shows_reachable_sites) return true;
    return options->output || options->graph || options->render.show_reachable ||
           options->format->shows_reachable_sites;
}

// An object that is lost inside a pool is no block, so no scan finds it. What the user has set stands.
static char **turn_pools_off(char **variables) {
    static const char *const switches[][2] = {
        {"G_SLICE", "always-malloc"}, {"PYTHONMALLOC", "malloc"}, {"GLIBCXX_FORCE_NEW", "1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        variables = g_environ_setenv(variables, switches[i][0], switches[i][1], false);
    return variables;
}

bool environment_make(struct environment *environment, const struct options *options, const char *channel,
                      GError **error) {
    *environment = (struct environment){0};
    g_autofree char *library = find_library(error);
    if (!library) return false;
    if (strpbrk(library, SPECIAL_TO_THE_LOADER)) {
        environment->link = link_to(library, error);
        if (!environment->link) return false;
    }
    g_autofree char *preload = preload_list(environment->link ? environment->link : library);
    const char *inherited = g_getenv(OPTIONS_VARIABLE);
    g_autofree char *settings =
        g_strdup_printf("%s%sonly-lost=%d%s", inherited ? inherited : "", inherited ? ":" : "",
                        !needs_reachable_sites(options), options->library->str);
    char **variables = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
    if (!options->keep_pools && !options->reclaiming) variables = turn_pools_off(variables);
    variables = g_environ_setenv(variables, OPTIONS_VARIABLE, settings, true);
    environment->variables = g_environ_setenv(variables, CHANNEL_VARIABLE, channel, true);
    return true;
}

void environment_clear(struct environment *environment, bool is_in_use) {
    if (environment->link && !is_in_use) {
        g_autofree char *folder = g_path_get_dirname(environment->link);
        unlink(environment->link);
        rmdir(folder);
    }
    g_free(environment->link);
    g_strfreev(environment->variables);
}
