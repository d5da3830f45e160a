// what: every byte that malloc_usable_size promises can be written, harms no neighbour and survives realloc
// leaks: 0 0
#include "case.h"
#include <malloc.h>

static NOINLINE void *opaque(void *p) {
    return p;
}

int main(void) {
    CHECK(malloc_usable_size(NULL) == 0);
    for (size_t n = 1; n < 400000; n += n / 4 + 1) {
        void *p = opaque(malloc(n)), *neighbour = make(n);
        size_t usable = malloc_usable_size(p);
        CHECK(usable >= n);
        fill(p, usable);
        p = realloc(p, usable * 3 + 100);
        CHECK(p && intact(p, usable) && intact(neighbour, n));
        free(p);
        free(neighbour);
    }
    return finish();
}
