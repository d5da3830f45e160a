// what: one leak from each C allocation function: 11 + 21 + 300 + 45 + 100 + 256 + 70 + 90 bytes
// leaks: 8 893
#include "case.h"
#include <malloc.h>

static NOINLINE void drop_all(void) {
    void *p;
    fill(malloc(11), 11);
    fill(calloc(3, 7), 21);
    fill(realloc(make(5), 300), 300);
    fill(reallocarray(NULL, 5, 9), 45);
    CHECK(posix_memalign(&p, 64, 100) == 0);
    fill(p, 100);
    fill(aligned_alloc(128, 256), 256);
    fill(memalign(32, 70), 70);
    fill(valloc(90), 90);
}

int main(void) {
    drop_all();
    return finish();
}
