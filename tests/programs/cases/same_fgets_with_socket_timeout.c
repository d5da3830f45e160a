// what: a program without signals waits a second in fgets, on a socket with a 30 s time-out, and gets its
//       line
// leaks: 0 0
// probe: yes
#include "case.h"
#include <sys/socket.h>

int main(void) {
    int ends[2];
    char line[16];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){30}, sizeof(struct timeval)) == 0);
    pid_t peer = fork();
    if (peer == 0) {
        sleep(1);
        _exit(write(ends[1], "line\n", 5) != 5);
    }
    CHECK(fgets(line, sizeof line, fdopen(ends[0], "r")) != NULL);
    CHECK(wait_status(peer) == 0);
    return finish();
}
