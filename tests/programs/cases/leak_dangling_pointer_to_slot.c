// what: a global still points to a freed block when another of its size is allocated and lost
// leaks: 1 80
#include "case.h"

static void *volatile dangling;

static NOINLINE void replace(void) {
    dangling = make(80);
    free(dangling);
    lose(80);
}

int main(void) {
    replace();
    return finish();
}
