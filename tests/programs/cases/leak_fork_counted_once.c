// what: the parent leaks 100 bytes and forks a child that leaks 200; the inherited leak is counted once
// leaks: 2 300
#include "case.h"

int main(void) {
    lose(100);
    scrub();
    pid_t pid = fork();
    if (pid == 0) {
        lose(200);
        scrub();
        exit(0);
    }
    CHECK(WIFEXITED(wait_status(pid)));
    return finish();
}
