// what: a child forked from a threaded parent exits; blocks held by the parent's other thread are not its
//   leaks
// leaks: 0 0
#include "case.h"

static void *worker(void *arg) {
    void *volatile held = make(80);
    park();
    return arg ? arg : held;
}

int main(void) {
    start(worker, NULL);
    await(1);
    pid_t pid = fork();
    if (pid == 0) exit(0);
    CHECK(WIFEXITED(wait_status(pid)));
    return finish();
}
