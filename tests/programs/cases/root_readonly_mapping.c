// what: the only pointer is in an anonymous mapping that was then made read-only
// leaks: 0 0
#include "case.h"

static void **volatile table;

static NOINLINE void setup(void) {
    table = map_pages(4096, MAP_PRIVATE);
    table[5] = make(40);
    CHECK(mprotect(table, 4096, PROT_READ) == 0);
}

int main(void) {
    setup();
    return finish();
}
