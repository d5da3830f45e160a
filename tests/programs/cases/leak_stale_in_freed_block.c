// what: the last pointers to two blocks were in a small and a large block, both freed, to which globals still
//   point
// leaks: 2 96
#include "case.h"

static void **volatile small, **volatile large;

static NOINLINE void free_holders(void) {
    small = make(128);
    large = make(20000);
    small[9] = make(40);
    large[900] = make(56);
    BARRIER();
    free(small);
    free(large);
}

int main(void) {
    free_holders();
    return finish();
}
