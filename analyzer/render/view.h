// What a report says of a result as a whole: a headline, a summary and notes. Each format lays these out in
// its own way, and none works them out for itself. The strings are not escaped.
#pragma once

#include "analysis/result.h"

enum tone { TONE_GOOD, TONE_WARNING, TONE_BAD };

// In the order in which they are shown.
enum topic {
    TOPIC_UNCHECKED,
    TOPIC_GAPS,
    TOPIC_TURNED_OFF,
    TOPIC_RULES_USED,
    TOPIC_GROWTH,
    TOPIC_STALE,
    TOPIC_JUDGING, // what kept the rules or --only from working as meant
    TOPIC_UPDATE,
    TOPIC_UPDATE_HINT,
    TOPIC_ONLY_HINT,
    TOPIC_SYMBOLS,
    TOPIC_COUNT,
};

// Sets of topics, for a format that shows some of them among its findings or has no use for them.
#define TOPIC(name) (1U << TOPIC_##name)
#define ALL_TOPICS (TOPIC(COUNT) - 1)

struct section {
    const char *label; // "note" or "hint"; NULL if the lines are a list under `title`
    char *title;
    bool is_warning;
    GPtrArray *lines; // char *
    uint64_t left_out;
    const char *noun; // for those: "more process"; NULL if none may be left out
};

struct view {
    enum tone tone;
    char *headline; // "2 new leaks, 55 B; 1 double free; the command exited 1"
    char *summary;  // "2 new leaks, 55 B in 5 blocks; 1 misuse; 3 known; 1 process checked; ..."
    uint64_t limit;
    struct section sections[TOPIC_COUNT];
};

// For a format whose notes nobody can ask more of.
enum { VIEW_USUAL_LIMIT = 50 };

// A section gets at most `limit` lines, unless that is 0. Modules without symbols are found as their stacks
// are asked for, so make the view after that.
struct view *view_new(const struct result *result, uint64_t limit);
void view_free(struct view *view);

// The section's lines as sentences that stand alone, and a last one for those left out. The caller frees
// the array.
GPtrArray *view_sentences(const struct section *section);

// Whether --quiet prints the report.
bool view_needs_attention(const struct result *result);
