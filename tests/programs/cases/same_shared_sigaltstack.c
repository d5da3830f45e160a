// what: four busy workers all register the same static crash-handler stack; the program never uses it
// leaks: 0 0
#include "case.h"
static char crash_stack[1 << 16];

static void *work(void *unused) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = crash_stack, .ss_size = sizeof crash_stack}, NULL) == 0);
    arrive();
    for (;;) BARRIER();
}

int main(void) {
    for (int i = 0; i < 4; i++) start(work, NULL);
    await(4);
    return finish();
}
