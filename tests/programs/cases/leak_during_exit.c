// what: an atexit handler leaks 40 bytes, and then a destructor clears the last pointer to 56
// leaks: 2 96
#include "case.h"

static void *volatile held;

static void handler(void) {
    lose(40);
    scrub();
}

__attribute__((destructor)) static void last(void) {
    held = NULL;
}

static NOINLINE void setup(void) {
    held = make(56);
}

int main(void) {
    setup();
    atexit(handler);
    return finish();
}
