// what: the only pointers carry a tag in their three low bits
// leaks: 0 0
#include "case.h"

static volatile uintptr_t tagged[7];

static NOINLINE void setup(void) {
    for (uintptr_t tag = 1; tag < 8; tag++) tagged[tag - 1] = (uintptr_t)make(32) | tag;
    for (int i = 0; i < 7; i++) CHECK(intact((void *)(tagged[i] & ~7UL), 32));
}

int main(void) {
    setup();
    return finish();
}
