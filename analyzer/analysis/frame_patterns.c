#include "analysis/frame_patterns.h"

#include "analysis/pattern_index.h"

#include <stdlib.h>
#include <string.h>

// Where the allocator is, under Valgrind.
#define ALLOCATOR_OBJECT "/vgpreload_memcheck.so"
#define ALLOCATOR_SOURCE "vg_replace_malloc.c"

struct frame_patterns {
    GHashTable *steps;                              // "KIND:LINE:GLOB" -> struct rule_step
    struct pattern_index *by_kind[RULE_ANY_FRAMES]; // of those steps
    GHashTable *matches;                            // a frame or an allocator's symbol -> GPtrArray of steps
    GHashTable *real_paths;                         // a module -> its path without links, or NULL
};

static void step_free(void *step) {
    g_free(((struct rule_step *)step)->glob);
    g_free(step);
}

struct frame_patterns *frame_patterns_new(void) {
    struct frame_patterns *patterns = g_new(struct frame_patterns, 1);
    patterns->steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, step_free);
    for (size_t kind = 0; kind < RULE_ANY_FRAMES; kind++) patterns->by_kind[kind] = pattern_index_new();
    patterns->matches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    patterns->real_paths = g_hash_table_new_full(NULL, NULL, NULL, free);
    return patterns;
}

void frame_patterns_free(struct frame_patterns *patterns) {
    g_hash_table_unref(patterns->steps);
    for (size_t kind = 0; kind < RULE_ANY_FRAMES; kind++) pattern_index_free(patterns->by_kind[kind]);
    g_hash_table_unref(patterns->matches);
    g_hash_table_unref(patterns->real_paths);
    g_free(patterns);
}

// Valgrind's names have symbol versions and the suffixes of a compiler's clones. Ours do not.
static char *glob_in_our_terms(const struct rule_step *step) {
    static const char *const suffixes[] = {"@",     ".part.",     ".isra.", ".constprop.",
                                           ".cold", ".lto_priv.", ".llvm."};
    if (step->kind == RULE_OBJECT && strstr(step->glob, "vgpreload_")) return g_strdup(ALLOCATOR_OBJECT);
    char *glob = g_strdup(step->glob);
    for (size_t i = 0; step->kind == RULE_FUNCTION && i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(glob, suffixes[i]);
        // "*.cold" must not turn into "*".
        if (suffix && suffix > glob + strspn(glob, "*?")) *suffix = '\0';
    }
    return glob;
}

void *frame_patterns_add(struct frame_patterns *patterns, const struct rule_step *step) {
    g_autofree char *glob = glob_in_our_terms(step);
    g_autofree char *key = g_strdup_printf("%d:%u:%s", step->kind, step->line, glob);
    struct rule_step *known = g_hash_table_lookup(patterns->steps, key);
    if (known) return known;
    known = g_new(struct rule_step, 1);
    *known = (struct rule_step){.kind = step->kind, .glob = g_steal_pointer(&glob), .line = step->line};
    g_hash_table_insert(patterns->steps, g_steal_pointer(&key), known);
    pattern_index_add(patterns->by_kind[step->kind], known->glob, "*?", known);
    return known;
}

// Bytes, with "*" and "?" alone: fnmatch() has more wildcards, and GPatternSpec needs UTF-8.
static bool glob_matches(const char *glob, const char *text) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (*glob == '?' || *glob == *text) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

static void match(struct frame_patterns *patterns, enum rule_step_kind kind, const char *text, unsigned line,
                  GPtrArray *matches) {
    if (!text) return;
    const GPtrArray *candidates = pattern_index_candidates(patterns->by_kind[kind], text);
    for (unsigned i = 0; i < candidates->len; i++) {
        struct rule_step *step = candidates->pdata[i];
        if ((!step->line || step->line == line) && glob_matches(step->glob, text))
            g_ptr_array_add(matches, step);
    }
}

static const char *real_path(struct frame_patterns *patterns, const struct module *module) {
    void *path = NULL;
    if (g_hash_table_lookup_extended(patterns->real_paths, module, NULL, &path)) return path;
    path = realpath(module->path, NULL);
    g_hash_table_insert(patterns->real_paths, (void *)module, path);
    return path;
}

static void match_function(struct frame_patterns *patterns, const struct frame *frame, GPtrArray *matches) {
    match(patterns, RULE_FUNCTION, frame->symbol ? frame->symbol : "???", 0, matches);
    if (frame->is_inlined || frame->module->is_runtime)
        match(patterns, RULE_FUNCTION, frame->bare_name, 0, matches);
    if (frame->is_inlined) match(patterns, RULE_FUNCTION, "UnknownInlinedFun", 0, matches);
    // Without libc's debug symbols, the caller of main has no name.
    if (!frame->is_startup && (frame->symbol || !frame->module->is_runtime)) return;
    match(patterns, RULE_FUNCTION, "(below main)", 0, matches);
    // Valgrind has no clone3, so glibc starts its threads the old way.
    if (frame->symbol && strstr(frame->symbol, "clone3")) match(patterns, RULE_FUNCTION, "clone", 0, matches);
}

const GPtrArray *frame_patterns_of_frame(struct frame_patterns *patterns, const struct frame *frame) {
    GPtrArray *matches = g_hash_table_lookup(patterns->matches, frame);
    if (matches) return matches;
    matches = g_ptr_array_new();
    g_hash_table_insert(patterns->matches, (void *)frame, matches);
    match_function(patterns, frame, matches);
    match(patterns, RULE_OBJECT, frame->module->path, 0, matches);
    match(patterns, RULE_OBJECT, real_path(patterns, frame->module), 0, matches);
    match(patterns, RULE_SOURCE, frame->path ? basename(frame->path) : "???", frame->line, matches);
    return matches;
}

const GPtrArray *frame_patterns_of_allocator(struct frame_patterns *patterns, const char *symbol) {
    GPtrArray *matches = g_hash_table_lookup(patterns->matches, symbol);
    if (matches) return matches;
    matches = g_ptr_array_new();
    g_hash_table_insert(patterns->matches, (void *)symbol, matches);
    match(patterns, RULE_FUNCTION, symbol, 0, matches);
    match(patterns, RULE_OBJECT, ALLOCATOR_OBJECT, 0, matches);
    match(patterns, RULE_SOURCE, ALLOCATOR_SOURCE, 0, matches);
    return matches;
}
