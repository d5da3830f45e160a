// what: the only pointer is on the stack of a thread blocked in read()
// leaks: 0 0
#include "case.h"

static int fds[2];

static void *worker(void *arg) {
    void *volatile held = make(80);
    char byte;
    scrub();
    arrive();
    while (read(fds[0], &byte, 1) < 0) {
    }
    free(held);
    return arg;
}

int main(void) {
    CHECK(pipe(fds) == 0);
    start(worker, NULL);
    await(1);
    return finish();
}
