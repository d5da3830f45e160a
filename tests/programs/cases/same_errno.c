// what: errno is zero when main starts, and free leaves it alone for blocks of every size
// leaks: 0 0
#include "case.h"

static void (*volatile release)(void *) = free; // the compiler assumes that free keeps errno

int main(void) {
    CHECK(errno == 0);
    for (size_t n = 1; n <= 16 << 20; n *= 4) {
        void *p = malloc(n);
        CHECK(p != NULL);
        errno = EDOM;
        release(p);
        release(NULL);
        CHECK(errno == EDOM);
    }
    return finish();
}
