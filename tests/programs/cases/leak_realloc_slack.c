// what: the last pointers lie in what realloc cut off a small and a large block, which then grow again
// leaks: 2 96
#include "case.h"

static void **volatile small, **volatile large;

static NOINLINE void shrink_and_grow(void) {
    small = make(2000);
    large = make(400000);
    small[240] = make(40);
    large[49000] = make(56);
    small = realloc(realloc(small, 1900), 2000);
    large = realloc(realloc(large, 390000), 400000);
}

int main(void) {
    shrink_and_grow();
    return finish();
}
