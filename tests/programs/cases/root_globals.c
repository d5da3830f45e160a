// what: the only pointers are in the executable's .bss and .data, and in a block reached from there
// leaks: 0 0
#include "case.h"

static void *volatile in_bss;
static void **volatile in_data = (void **)1;

static NOINLINE void setup(void) {
    in_bss = make(40);
    in_data = make(64);
    in_data[7] = make(72);
}

int main(void) {
    setup();
    return finish();
}
