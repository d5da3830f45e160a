// what: the only pointer is the one setvbuf gave to stdout, and exit() has yet to flush that buffer
// leaks: 0 0
#include "case.h"

static NOINLINE void setup(void) {
    CHECK(setvbuf(stdout, make(3000), _IOFBF, 3000) == 0);
    puts("ok");
}

int main(void) {
    setup();
    scrub();
    return 0;
}
