// what: exit() is called on a coroutine whose stack is an array in main, above the frame that holds a block
// leaks: 0 0
#include "case.h"
#include <ucontext.h>

static ucontext_t outer, inner;

static void body(void) {
    exit(finish());
}

static NOINLINE void suspend(void) {
    void *volatile held = make(40);
    scrub();
    swapcontext(&outer, &inner);
    free(held);
}

int main(void) {
    char stack[1 << 16];
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, body, 0);
    suspend();
    return 1;
}
