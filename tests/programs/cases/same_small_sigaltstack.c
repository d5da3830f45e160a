// what: a busy worker has a signal stack of the old MINSIGSTKSZ, 2,048 bytes, that no signal of the
//       program ever uses
// leaks: 0 0
#include "case.h"

static void *work(void *unused) {
    static char room[2048];
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    arrive();
    for (;;) BARRIER();
}

int main(void) {
    start(work, NULL);
    await(1);
    return finish();
}
