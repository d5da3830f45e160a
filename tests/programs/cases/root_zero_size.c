// what: blocks from malloc(0), calloc(0, n) and realloc(NULL, 0) are distinct and held in globals
// leaks: 0 0
#include "case.h"

static void *volatile held[3];

static NOINLINE void setup(void) {
    held[0] = malloc(0);
    held[1] = calloc(0, 8);
    held[2] = realloc(held[2], 0);
    for (int i = 0; i < 3; i++) CHECK(held[i] && held[i] != held[(i + 1) % 3]);
}

int main(void) {
    setup();
    return finish();
}
