// what: a forked child hangs blocks on the far end of an inherited list and on a global, and loses one
// leaks: 1 200
#include "case.h"

static struct node *volatile list;
static void *volatile held;

static NOINLINE void extend(void) {
    struct node *last = list;
    while (last->next) last = last->next;
    last->next = chain(2);
    held = make(40);
}

static NOINLINE int run_child(int leaky) {
    pid_t pid = fork();
    if (pid == 0) {
        extend();
        if (leaky) lose(200);
        scrub();
        exit(0);
    }
    return wait_status(pid);
}

int main(void) {
    list = chain(1);
    CHECK(run_child(0) == 0 && run_child(1) == 0);
    return finish();
}
