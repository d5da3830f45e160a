// what: the only pointers point into the middle of a small block and to the last byte of a 3 MiB one
// leaks: 0 0
#include "case.h"

static char *volatile middle, *volatile last;

static NOINLINE void setup(void) {
    middle = (char *)make(100) + 37;
    last = (char *)make(3 << 20) + (3 << 20) - 1;
}

int main(void) {
    setup();
    return finish();
}
