// Pairs leaks with a baseline's entries.
//
// An entry excuses one leak, so a second leak through the same functions is new. Evidence decides which of
// them is the known one. docs/ci.md gives the rules as users see them.
#pragma once

#include "analysis/leak.h"

// A leak, described as an entry would describe it.
struct suspect {
    uint32_t leak; // an index into the matches
    const struct site *site;
    bool is_rest_of_cycle; // `site` is not the leak's own
    struct baseline_entry as_entry;
    bool is_nameless;
    bool has_twins; // so two calls that seem to reach one function may reach two
};

// Both arrays hold struct suspect, and of two with equal claims the first wins. `suspects` has a leak at most
// once. `alternatives` has the other descriptions that another build may have given them.
// Returns a match for each index below `leak_count`. The caller frees the array.
struct match *baseline_match(const struct baseline_file *file, const GArray *suspects,
                             const GArray *alternatives, size_t leak_count);
