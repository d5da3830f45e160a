// --only: which programs and libraries are the user's.
#pragma once

#include "analysis/leak.h"

struct scope;

// `paths` ends in NULL. They need not exist until the first question.
struct scope *scope_new(char *const *paths);
void scope_free(struct scope *scope);

bool scope_has_process(struct scope *scope, const struct process *process);
// Whether any frame is in a module under one of the paths.
bool scope_has_stack(struct scope *scope, const struct stack *stack);

// Whether any process ran or loaded anything in scope. If not, a path is probably mistyped.
bool scope_was_reached(struct scope *scope, const struct recording *recording);

// Whether there is a shared library under the paths. A recording names only the modules in its stacks, so
// one that leaks nothing may have been loaded unseen.
bool scope_has_library(const struct scope *scope);

// A path for --only, if new leaks are in system tools that the user did not name; else NULL. The caller
// frees it.
char *scope_suggest(const struct recording *recording, const GPtrArray *leaks);
