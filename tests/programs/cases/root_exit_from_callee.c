// what: exit() is called three frames down while the callers still hold blocks, in stack slots or saved
//   registers
// leaks: 0 0
#include "case.h"

static volatile int give_up = 1;

static NOINLINE void maybe_exit(void) {
    if (give_up) exit(finish());
}

static NOINLINE void middle(void) {
    void *a = make(40), *b = make(56);
    scrub();
    maybe_exit();
    free(a);
    free(b);
}

int main(void) {
    void *c = make(72);
    middle();
    free(c);
    return 1;
}
