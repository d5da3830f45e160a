// Says which stacks of one recording are suppressed or out of scope. Rules come first, then --only.
// It remembers its answers, so it must not outlive the stacks that it was asked about.
#pragma once

#include "analysis/judge.h"
#include "analysis/leak.h"

struct screening;

// The verdicts point to rules that it owns.
struct screening *screening_new(const struct judge *judge, const struct recording *recording);
void screening_free(struct screening *screening);

// New, suppressed or out of scope. A cycle may have several sites.
struct verdict screening_leak(struct screening *screening, const struct process *process,
                              const struct site *const *sites, size_t count);
struct verdict screening_misuse(struct screening *screening, const struct process *process,
                                const struct site *site, enum leaks_misuse_kind kind);

// Whether screening_held() can say anything but "new" in this process.
bool screening_has_rules(const struct screening *screening, const struct process *process);
// New or suppressed, for lost blocks that others hold. Suppressed ones count under no holder.
struct verdict screening_held(struct screening *screening, const struct process *process,
                              const struct site *site);

// Whether it matters that this process was not checked.
bool screening_covers_process(struct screening *screening, const struct process *process);

// How much of what ran is under --only.
enum coverage { COVERAGE_SOME, COVERAGE_PERHAPS_LIBRARIES, COVERAGE_NONE };
enum coverage screening_coverage(struct screening *screening, const struct recording *recording);

// const char *: why the text of some program's __lsan_default_suppressions() was refused.
const GPtrArray *screening_refusals(const struct screening *screening);
