// what: a ring of three 32-byte blocks with a 100-byte leaf, and a 16-byte block that points to itself
// leaks: 5 212
#include "case.h"

static NOINLINE void drop_rings(void) {
    void **a = make(32), **b = make(32), **c = make(32), **self = make(16);
    a[0] = b;
    b[0] = c;
    c[0] = a;
    c[1] = make(100);
    self[1] = self;
    BARRIER();
}

int main(void) {
    drop_rings();
    return finish();
}
