// what: ten blocks from TBB's scalable allocator are lost; the run must not be called clean
// leaks: 10 480
// honest: yes
// libs: -l:libtbbmalloc.so.2
#include "case.h"

void *scalable_malloc(size_t);

static NOINLINE void forget(void) {
    ESCAPE(fill(scalable_malloc(48), 48));
}

int main(void) {
    for (int i = 0; i < 10; i++) forget();
    return finish();
}
