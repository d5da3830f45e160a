// what: two callers reach one malloc call at the same stack depth; the stack must name the one that leaks
// leaks: 1 80
// stack: make wrapper careless main
#include "case.h"

static NOINLINE void *wrapper(void) {
    void *p = make(80);
    BARRIER();
    return p;
}
static NOINLINE void careful(void) {
    free(wrapper());
    BARRIER();
}
static NOINLINE void careless(void) {
    ESCAPE(wrapper());
}

int main(void) {
    for (int i = 0; i < 1000; i++) careful();
    careless();
    for (int i = 0; i < 1000; i++) careful();
    return finish();
}
