#include "analysis/scope.h"

#include "symbols/ownership.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

struct scope {
    char **given;
    GPtrArray *roots;    // each path as it was given and without links, both absolute; NULL until needed
    GHashTable *answers; // a path -> whether it is in scope
};

struct scope *scope_new(char *const *paths) {
    struct scope *scope = g_new0(struct scope, 1);
    scope->given = g_strdupv((char **)paths);
    scope->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return scope;
}

void scope_free(struct scope *scope) {
    if (!scope) return;
    g_strfreev(scope->given);
    if (scope->roots) g_ptr_array_unref(scope->roots);
    g_hash_table_unref(scope->answers);
    g_free(scope);
}

static bool is_under(const char *path, const char *root) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static void add_spellings(GPtrArray *spellings, const char *path) {
    g_ptr_array_add(spellings, g_canonicalize_filename(path, NULL));
    char *real = realpath(path, NULL);
    if (real) g_ptr_array_add(spellings, real);
}

static bool has_path(struct scope *scope, const char *path) {
    if (!*path) return false;
    void *answer = NULL;
    if (g_hash_table_lookup_extended(scope->answers, path, NULL, &answer)) return answer != NULL;
    if (!scope->roots) {
        scope->roots = g_ptr_array_new_with_free_func(g_free);
        for (char **given = scope->given; *given; given++) add_spellings(scope->roots, *given);
    }
    g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
    add_spellings(spellings, path);
    for (unsigned i = 0; i < spellings->len; i++)
        for (unsigned j = 0; j < scope->roots->len; j++)
            if (is_under(spellings->pdata[i], scope->roots->pdata[j])) answer = scope;
    g_hash_table_insert(scope->answers, g_strdup(path), answer);
    return answer != NULL;
}

bool scope_has_process(struct scope *scope, const struct process *process) {
    // A program whose place is unknown may be the user's.
    return !g_path_is_absolute(process->executable) || has_path(scope, process->executable);
}

bool scope_has_stack(struct scope *scope, const struct stack *stack) {
    for (uint32_t i = 0; i < stack->shown; i++) {
        const struct module *module = stack->frames[i]->module;
        if ((i == 0 || module != stack->frames[i - 1]->module) && has_path(scope, module->path)) return true;
    }
    return false;
}

bool scope_was_reached(struct scope *scope, const struct recording *recording) {
    for (unsigned i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (scope_has_process(scope, process)) return true;
        for (size_t j = 0; j < process->module_count; j++)
            if (has_path(scope, process->modules[j].path)) return true;
    }
    return false;
}

bool scope_has_library(const struct scope *scope) {
    FTS *walk = fts_open(scope->given, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk) return false;
    bool found = false;
    for (const FTSENT *entry = fts_read(walk); entry && !found; entry = fts_read(walk))
        found = g_regex_match_simple("\\.(so(\\.[0-9.]+)?|node)$", entry->fts_name, G_REGEX_RAW, 0);
    fts_close(walk);
    return found;
}

static bool is_of_system_tool(const struct leak *leak, char *const *command) {
    const struct stack *stack = &leak->site->stack;
    for (uint32_t i = 0; i < stack->count; i++)
        if (!stack->frames[i]->module->is_system) return false;
    const struct process *process = g_array_index(leak->hits, struct leak_hit, 0).process;
    const char *name = process->arguments[0] ? process->arguments[0] : process->executable;
    bool named = command && command[0] && strcmp(basename(command[0]), basename(name)) == 0;
    return !named && ownership_is_system_path(process->executable);
}

// The deepest folder that has all the programs that are not the system's; NULL if there are none.
static char *folder_of_own_programs(const struct recording *recording) {
    char *folder = NULL;
    for (unsigned i = 0; i < recording->processes->len; i++) {
        const char *program = recording_process(recording, i)->executable;
        if (!g_path_is_absolute(program) || ownership_is_system_path(program)) continue;
        if (!folder) folder = g_path_get_dirname(program);
        while (!is_under(program, folder)) {
            g_autofree char *deeper = folder;
            folder = g_path_get_dirname(deeper);
        }
    }
    return folder;
}

char *scope_suggest(const struct recording *recording, const GPtrArray *leaks) {
    bool needed = false;
    for (unsigned i = 0; !needed && i < leaks->len; i++) {
        const struct leak *leak = leaks->pdata[i];
        needed = leak->verdict.status == LEAK_NEW && is_of_system_tool(leak, recording->command);
    }
    if (!needed) return NULL;
    g_autofree char *folder = folder_of_own_programs(recording);
    g_autofree char *here = realpath(".", NULL);
    bool here_will_do = !folder || strcmp(folder, "/") == 0 || (here && here[1] && is_under(folder, here));
    return here_will_do ? g_strdup(".") : g_steal_pointer(&folder);
}
