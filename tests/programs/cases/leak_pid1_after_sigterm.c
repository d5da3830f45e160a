// what: the first process of a pid namespace is sent SIGTERM, which the kernel drops for it; it goes on
//       and leaks
// leaks: 1 200
#include "case.h"
#include <sched.h>

int main(void) {
    int ready[2], go[2];
    char byte;
    CHECK(pipe(ready) == 0 && pipe(go) == 0);
    // Where namespaces are forbidden, the child is an ordinary process and gets no signal.
    int is_init = unshare(CLONE_NEWPID) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0;
    pid_t pid = fork();
    if (pid == 0) {
        CHECK(write(ready[1], "!", 1) == 1);
        CHECK(read(go[0], &byte, 1) == 1);
        lose(200);
        scrub();
        exit(0);
    }
    CHECK(pid > 0 && read(ready[0], &byte, 1) == 1);
    if (is_init) CHECK(kill(pid, SIGTERM) == 0);
    usleep(200000);
    CHECK(write(go[1], "!", 1) == 1);
    CHECK(wait_status(pid) == 0);
    return finish();
}
