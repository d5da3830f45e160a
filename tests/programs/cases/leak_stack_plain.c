// what: a leak three ordinary calls below main, in code without frame pointers
// leaks: 1 80
// stack: make third second first main
#include "case.h"

static NOINLINE void third(void) {
    ESCAPE(make(80));
}
static NOINLINE void second(void) {
    third();
    BARRIER();
}
static NOINLINE void first(void) {
    second();
    BARRIER();
}

int main(void) {
    first();
    return finish();
}
