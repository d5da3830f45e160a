// what: a forked child leaks 200 bytes; the parent leaks nothing
// leaks: 1 200
#include "case.h"

static void *volatile held;

int main(void) {
    held = make(100);
    pid_t pid = fork();
    if (pid == 0) {
        lose(200);
        scrub();
        exit(0);
    }
    CHECK(WIFEXITED(wait_status(pid)));
    return finish();
}
