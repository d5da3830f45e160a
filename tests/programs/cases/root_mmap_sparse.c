// what: the only pointer is at the far end of a 16 GiB NORESERVE mapping of which one page was touched
// leaks: 0 0
#include "case.h"

static void **volatile arena;

static NOINLINE void setup(void) {
    size_t size = 16UL << 30;
    arena = map_pages(size, MAP_PRIVATE | MAP_NORESERVE);
    arena[size / sizeof(void *) - 1] = make(40);
}

int main(void) {
    setup();
    return finish();
}
