// what: of 1000 blocks of 32 bytes every other one is dropped; a pointer to a block must not save its
//   neighbour
// leaks: 500 16000
#include "case.h"

static void *volatile kept[500];

static NOINLINE void alternate(void) {
    for (int i = 0; i < 500; i++) {
        lose(32);
        kept[i] = make(32);
    }
}

int main(void) {
    alternate();
    return finish();
}
