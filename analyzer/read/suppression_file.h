// Reads the suppression files of LeakSanitizer and of Valgrind. One file may hold both dialects.
#pragma once

#include <glib.h>
#include <stdbool.h>

// What a rule applies to.
enum rule_target {
    RULE_LEAK = 1,     // lost blocks that no other lost block holds: Valgrind's "definite"
    RULE_HELD = 2,     // the other lost blocks: "indirect"
    RULE_BAD_FREE = 4, // double and invalid frees
};

enum rule_step_kind { RULE_FUNCTION, RULE_OBJECT, RULE_SOURCE, RULE_ANY_FRAMES };

// One line of a Valgrind rule's stack.
struct rule_step {
    enum rule_step_kind kind;
    char *glob;    // NULL for RULE_ANY_FRAMES
    unsigned line; // of a RULE_SOURCE, or 0 for any
};

struct rule {
    char *name;     // a Valgrind rule's name, or the whole "leak:PATTERN"
    char *origin;   // the file; a GRefString
    unsigned line;  // where the rule starts
    unsigned index; // in its array
    unsigned targets;
    const char *pattern; // LeakSanitizer only; points into `name`
    GArray *steps;       // Valgrind only: struct rule_step, innermost first
};

// An empty array of struct rule *, which owns them.
GPtrArray *suppression_file_new_rules(void);

// Appends the rules that bear on leaks and frees; those for other tools and errors are passed over.
bool suppression_file_parse(const char *name, GBytes *content, GPtrArray *rules, GError **error);
