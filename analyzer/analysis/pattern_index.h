// Finds which of many wildcard patterns may match a text, in time that depends on the text alone.
#pragma once

#include <glib.h>

struct pattern_index;

struct pattern_index *pattern_index_new(void);
void pattern_index_free(struct pattern_index *index);

// Every text that `pattern` matches must contain each part of it that lies between `wildcards`.
void pattern_index_add(struct pattern_index *index, const char *pattern, const char *wildcards, void *value);

// The values of all patterns that match, and of a few that do not; some may come twice. The array is the
// index's own, and is good until the next call.
const GPtrArray *pattern_index_candidates(struct pattern_index *index, const char *text);
