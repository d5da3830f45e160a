// The text of a baseline: one line for each known leak, and for each program that is known to stay unchecked.
// docs/formats.md describes it for users.
//
//   a41f09c2 malloc < ring_new < load_config <? main (212 B in 5 blocks, app, ring.c)
//   unchecked helper static
#pragma once

#include "format/leaks_file.h"

#include <glib.h>
#include <stdbool.h>

enum { BASELINE_VERSION = 2, BASELINE_ID_LENGTH = 8, CALL_CHAIN_MAX = 32 };

// The functions through which a block was allocated, innermost first.
struct call_chain {
    const char **names; // from interned(), so equal names are equal pointers
    unsigned length;
    uint32_t gaps; // bit i: the optimiser may have hidden functions just inside names[i]
};

// The caller frees the `names` of the copy.
struct call_chain call_chain_copy(const struct call_chain *chain);

struct baseline_entry {
    char id[BASELINE_ID_LENGTH + 1];
    struct call_chain chain;
    bool any_caller; // the chain ends in "...", which people write by hand
    struct leaks_amount amount;
    const char *allocator; // these three are interned too
    const char *program;   // without its directory
    const char *file;      // likewise, of the outermost function; NULL if unknown
    char *comment;         // the whole lines above the entry, or NULL
    char *note;            // the comment at the end of its line, or NULL
};

struct baseline_unchecked {
    const char *program; // interned, without its directory
    uint32_t reason;     // enum leaks_outcome
    char *comment, *note;
};

struct baseline_file {
    GHashTable *unchecked; // a set of struct baseline_unchecked *, by program and reason; owned
    GPtrArray *entries;    // struct baseline_entry *, owned
    GString *preamble;     // the comments that belong to no entry
};

struct baseline_file *baseline_file_new(void);
void baseline_file_free(struct baseline_file *file);

// Appends a copy of `entry`.
void baseline_file_add(struct baseline_file *file, const struct baseline_entry *entry);

// Likewise, unless the file has that program and reason.
void baseline_file_add_unchecked(struct baseline_file *file, const struct baseline_unchecked *entry);

struct baseline_file *baseline_file_parse(const char *name, GBytes *content, GError **error);

// Sorts the entries too. The same entries always give the same text.
GString *baseline_file_format(struct baseline_file *file);

// "malloc < ring_new < load_config <? main"
void baseline_file_append_chain(GString *text, const struct baseline_entry *entry);
