// what: a live heap block has a PROT_NONE guard page at its start, and the only pointer to another block
//   after it
// leaks: 0 0
#include "case.h"

static void **volatile guarded;

static NOINLINE void setup(void) {
    guarded = fill(aligned_alloc(4096, 16384), 16384);
    guarded[1500] = make(40);
    CHECK(mprotect(guarded, 4096, PROT_NONE) == 0);
}

int main(void) {
    setup();
    return finish();
}
