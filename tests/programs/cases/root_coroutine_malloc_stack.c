// what: the only pointer is on the malloc'd stack of a suspended makecontext coroutine
// leaks: 0 0
#include "case.h"
#include <ucontext.h>

static ucontext_t outer, inner;

static void body(void) {
    void *volatile held = make(80);
    scrub();
    swapcontext(&inner, &outer);
    free(held);
}

static NOINLINE void setup(void) {
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = make(1 << 16), .ss_size = 1 << 16};
    makecontext(&inner, body, 0);
    CHECK(swapcontext(&outer, &inner) == 0);
}

int main(void) {
    setup();
    return finish();
}
