// The distinct "fun:", "obj:" and "src:" lines of Valgrind's rules, and which of them a frame matches.
#pragma once

#include "read/suppression_file.h"
#include "symbols/symbolizer.h"

struct frame_patterns;

struct frame_patterns *frame_patterns_new(void);
void frame_patterns_free(struct frame_patterns *patterns);

// Returns a handle, which is the same for equal lines.
void *frame_patterns_add(struct frame_patterns *patterns, const struct rule_step *step);

// The handles that match. The array belongs to `patterns`.
const GPtrArray *frame_patterns_of_frame(struct frame_patterns *patterns, const struct frame *frame);
// Likewise for the allocator's own frame. `symbol` is a string constant.
const GPtrArray *frame_patterns_of_allocator(struct frame_patterns *patterns, const char *symbol);
