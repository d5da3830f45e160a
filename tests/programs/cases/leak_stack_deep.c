// what: a leak 40 recursive frames below main; the stack must reach main
// leaks: 1 80
// stack: bottom descend top main
#include "case.h"

static NOINLINE void bottom(void) {
    ESCAPE(make(80));
}

static NOINLINE void descend(int depth) {
    if (depth > 1)
        descend(depth - 1);
    else
        bottom();
    BARRIER();
}

static NOINLINE void top(void) {
    descend(40);
    BARRIER();
}

int main(void) {
    top();
    return finish();
}
