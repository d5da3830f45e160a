// what: the process exits at once after pthread_create, so some blocks are held only as arguments of
//   unstarted threads
// leaks: 0 0
#include "case.h"

static void *worker(void *arg) {
    void *volatile held = arg;
    while (pause() < 0) {
    }
    return held;
}

static NOINLINE void setup(void) {
    for (int i = 0; i < 32; i++) start(worker, make(48));
}

int main(void) {
    say_ok();
    setup();
    scrub();
    return 0;
}
