// what: a child is forked while no descriptor is free, leaks, and dies of SIGKILL; the run must not be
//       called clean
// leaks: 1 200
// honest: yes
#include "case.h"
#include <sys/resource.h>

int main(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    int fillers[16], count = 0;
    for (int fd; (fd = dup(1)) >= 0;) fillers[count++] = fd;
    CHECK(errno == EMFILE);

    pid_t pid = fork();
    if (pid == 0) {
        lose(200);
        scrub();
        raise(SIGKILL);
    }
    while (count > 0) CHECK(close(fillers[--count]) == 0);
    CHECK(wait_status(pid) == SIGKILL);
    return finish();
}
