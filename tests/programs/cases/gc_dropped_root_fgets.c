// what: a daemon drops root; one thread waits in fgets, on a socket with a 30 s time-out, while main makes
//       garbage, and gets its line
// mode: reclaim
// resident: 1000
#include "case.h"
#include <sys/socket.h>

static void *reader(void *stream) {
    char line[16];
    arrive();
    CHECK(fgets(line, sizeof line, stream) != NULL);
    return NULL;
}

int main(void) {
    int ends[2];
    if (geteuid() == 0) CHECK(setuid(65534) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){30}, sizeof(struct timeval)) == 0);
    pthread_t thread = start(reader, fdopen(ends[0], "r"));
    await(1);
    churn(100);
    CHECK(write(ends[1], "line\n", 5) == 5);
    join(thread);
    return finish();
}
