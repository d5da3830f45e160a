// what: the only pointers are in __thread variables of the main thread and of a parked thread
// leaks: 0 0
#include "case.h"

static __thread void *volatile mine;

static NOINLINE void setup(void) {
    mine = make(48);
}

static void *worker(void *arg) {
    setup();
    park();
    return arg;
}

int main(void) {
    start(worker, NULL);
    await(1);
    setup();
    return finish();
}
