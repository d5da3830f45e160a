// what: leaks that libc allocates for the caller: strdup 6, strndup 4, asprintf 8, getline 120 (glibc's first
//   size)
// leaks: 4 138
#include "case.h"

static NOINLINE void drop_all(const char *word) {
    char *text, *line = NULL, input[] = "one line\n";
    size_t capacity = 0;
    ESCAPE(strdup(word));
    ESCAPE(strndup(word, 3));
    CHECK(asprintf(&text, "%s-%d", word, 7) == 7);
    FILE *f = fmemopen(input, sizeof input - 1, "r");
    CHECK(f && getline(&line, &capacity, f) == 9 && capacity == 120);
    fclose(f);
}

int main(void) {
    drop_all("maple");
    return finish();
}
