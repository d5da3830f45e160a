// what: a service allocates a block, calls daemon(), and then drops the only pointer; the process that
//       allocated it is gone
// leaks: 1 300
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
        scrub();
        CHECK(daemon(1, 1) == 0);
        config = NULL;
        CHECK(write(running[1], "!", 1) == 1);
        scrub();
        exit(0);
    }
    char byte;
    CHECK(close(running[1]) == 0 && wait_status(service) == 0);
    CHECK(read(running[0], &byte, 1) == 1);
    CHECK(read(running[0], &byte, 1) == 0); // the daemon has ended
    return finish();
}
