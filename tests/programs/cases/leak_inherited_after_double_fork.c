// what: a service loses a block, detaches by fork, setsid and fork, and then drops a block of its
// grandparent's;
//   each is reported once
// leaks: 2 380
// stack: load_config main
#include "case.h"

static void *volatile config;

static NOINLINE void load_config(void) {
    config = make(300);
}

int main(void) {
    int running[2];
    CHECK(pipe(running) == 0);
    pid_t service = fork();
    if (service == 0) {
        load_config();
        lose(80);
        scrub();
        if (fork() != 0) _exit(0);
        CHECK(setsid() > 0);
        if (fork() != 0) _exit(0);
        config = NULL;
        scrub();
        exit(0);
    }
    char byte;
    CHECK(close(running[1]) == 0 && wait_status(service) == 0);
    CHECK(read(running[0], &byte, 1) == 0); // the daemon has ended
    return finish();
}
