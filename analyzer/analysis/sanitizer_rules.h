// Matches stacks against LeakSanitizer's rules: a pattern that any frame's function, source or module has.
#pragma once

#include "analysis/stack.h"
#include "read/suppression_file.h"

struct sanitizer_rules;

struct sanitizer_rules *sanitizer_rules_new(void);
void sanitizer_rules_free(struct sanitizer_rules *rules);

// The rule must outlive the set.
void sanitizer_rules_add(struct sanitizer_rules *rules, const struct rule *rule);

// The first rule that matches the innermost frame that any does, or NULL.
const struct rule *sanitizer_rules_match(struct sanitizer_rules *rules, const struct stack *stack);
