// A set of suppression rules of both dialects.
#pragma once

#include "analysis/stack.h"
#include "read/suppression_file.h"

struct suppressor;

// Takes over `rules`, which come from suppression_file_new_rules().
struct suppressor *suppressor_new(GPtrArray *rules);
void suppressor_free(struct suppressor *suppressor);

// A rule for `target` that matches, or NULL. Each stack is matched once, and known by its address after that.
const struct rule *suppressor_match(struct suppressor *suppressor, const struct stack *stack,
                                    enum rule_target target);
