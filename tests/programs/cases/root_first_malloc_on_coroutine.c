// what: the first malloc runs on a coroutine stack that is later unmapped; the only pointer is on the real
//   main stack
// leaks: 0 0
#include "case.h"
#include <ucontext.h>

static ucontext_t outer, inner;

int main(void) {
    char *stack = map_pages(1 << 17, MAP_PRIVATE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 17};
    inner.uc_link = &outer;
    makecontext(&inner, warm_up, 0);
    CHECK(swapcontext(&outer, &inner) == 0 && munmap(stack, 1 << 17) == 0);
    void *volatile held = make(40);
    CHECK(intact(held, 40));
    exit(finish());
}
