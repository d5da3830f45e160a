#include "cli/spelling.h"

#include <glib.h>

enum { LONGEST_WORD = 32, SHORTEST_ABBREVIATION = 3 };

// Insertions, deletions, replacements and swaps of neighbours.
static size_t count_edits(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            edits[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            size_t replaced = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]);
            edits[i][j] = MIN(replaced, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[rows][columns];
}

void spelling_consider(struct spelling *spelling, const char *name) {
    size_t distance = count_edits(spelling->typed, name);
    if (strlen(spelling->typed) >= SHORTEST_ABBREVIATION && g_str_has_prefix(name, spelling->typed))
        distance = MIN(distance, 1);
    if (spelling->nearest && distance >= spelling->distance) return;
    spelling->nearest = name;
    spelling->distance = distance;
}
