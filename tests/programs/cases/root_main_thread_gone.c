// what: main left by pthread_exit; a worker calls exit() while it and a parked thread hold blocks
// leaks: 0 0
#include "case.h"

static void *parked(void *arg) {
    void *volatile held = make(40);
    park();
    return arg ? arg : held;
}

static void *closer(void *arg) {
    void *volatile held = make(56);
    usleep(200000); // main leaves meanwhile; the answer does not depend on it
    await(1);
    CHECK(!arg && intact(held, 56));
    exit(finish());
}

int main(void) {
    start(parked, NULL);
    start(closer, NULL);
    pthread_exit(NULL);
}
