// what: exit() is called on a coroutine stack; one pointer is there and one on the suspended main stack
// leaks: 0 0
#include "case.h"
#include <ucontext.h>

static ucontext_t outer, inner;

static void body(void) {
    void *volatile held = make(80);
    CHECK(intact(held, 80));
    exit(finish());
}

int main(void) {
    void *volatile held = make(40);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = map_pages(1 << 17, MAP_PRIVATE), .ss_size = 1 << 17};
    makecontext(&inner, body, 0);
    scrub();
    swapcontext(&outer, &inner);
    free(held);
    return 1;
}
