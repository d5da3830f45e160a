// what: daemon() ends the parent inside libc; its leak is reported, and the child's (200) too
// leaks: 2 280
#include "case.h"

int main(void) {
    int done[2];
    char byte;
    CHECK(pipe(done) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        lose(80);
        scrub();
        CHECK(daemon(1, 1) == 0);
        lose(200);
        scrub();
        exit(0);
    }
    close(done[1]);
    CHECK(wait_status(pid) == 0 && read(done[0], &byte, 1) == 0);
    return finish();
}
