// what: a child made by libc's clone(), with memory of its own, leaks 200 bytes and calls exit
// leaks: 1 200
#include "case.h"
#include <sched.h>

enum { STACK_BYTES = 1 << 20 };

static int child(void *unused) {
    lose(200);
    scrub();
    exit(0);
}

int main(void) {
    char *stack = map_pages(STACK_BYTES, MAP_PRIVATE | MAP_STACK);
    CHECK(wait_status(clone(child, stack + STACK_BYTES, SIGCHLD, NULL)) == 0);
    return finish();
}
