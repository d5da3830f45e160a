// what: the program takes its blocks from shared jemalloc's mallocx, as BIND does; one is kept, one freed
//       and ten lost
// leaks: 10 480
// stack: forget main
// libs: -ljemalloc
#include "case.h"
#include <jemalloc/jemalloc.h>

static void *volatile held;

static NOINLINE void forget(void) {
    ESCAPE(fill(mallocx(48, 0), 48));
}

int main(void) {
    held = fill(mallocx(100, 0), 100);
    sdallocx(fill(mallocx(200, 0), 200), 200, 0);
    for (int i = 0; i < 10; i++) forget();
    return finish();
}
