// Tests that are called through a table, and that leave no frame when their last call becomes a jump.
#include "case.h"

#ifndef SECOND
#define SECOND 64
#endif

static void first_test(void) {
    lose(64);
}

static void second_test(void) {
    lose(SECOND);
}

static void (*volatile tests[])(void) = {first_test, second_test};

int main(void) {
    for (volatile int i = 0; i < 2; i++) tests[i]();
    return finish();
}
