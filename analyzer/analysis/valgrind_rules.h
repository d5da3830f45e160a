// Matches stacks against Valgrind's rules: a pattern for each frame, from the allocator outwards.
#pragma once

#include "analysis/stack.h"
#include "read/suppression_file.h"

struct valgrind_rules;

struct valgrind_rules *valgrind_rules_new(void);
void valgrind_rules_free(struct valgrind_rules *rules);

// The rule must outlive the set. All are added before the first match.
void valgrind_rules_add(struct valgrind_rules *rules, const struct rule *rule);

// The first rule for `target` that matches in full, else the first that Valgrind would take by default; or
// NULL.
const struct rule *valgrind_rules_match(struct valgrind_rules *rules, const struct stack *stack,
                                        enum rule_target target);
