// what: one site's pointers are hidden, but it keeps freeing some of them, which exempts the rest
// mode: reclaim
#include "case.h"

enum { BLOCKS = 400 };
static uintptr_t hidden[BLOCKS];

static NOINLINE void check_and_free(int i) {
    CHECK(chain_intact(*(void **)~hidden[i], i));
    free((void *)~hidden[i]);
}

static NOINLINE void hide(int i) {
    void **holder = make(64);
    *holder = chain(i);
    hidden[i] = ~(uintptr_t)holder;
}

int main(void) {
    for (int i = 0; i < BLOCKS; i++) hide(i);
    for (int i = 0; i < BLOCKS; i++) {
        scrub();
        churn(1);
        check_and_free(i);
    }
    return finish();
}
