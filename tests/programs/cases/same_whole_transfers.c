// what: blocking recvmsg with MSG_WAITALL, sendmmsg and pwritev2 each move a whole MiB over a socket with
//       a slow peer
// leaks: 0 0
// probe: yes
#include "case.h"
#include <sys/socket.h>
#include <sys/uio.h>
enum { SIZE = 1 << 20, PIECES = 16 };
static char buffer[SIZE];

int main(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t peer = fork();
    if (peer == 0) {
        close(ends[0]);
        for (int i = 0; i < 3 * PIECES; i++) {
            usleep(30000);
            if (i < PIECES)
                send(ends[1], buffer, SIZE / PIECES, MSG_NOSIGNAL);
            else
                recv(ends[1], buffer, SIZE / PIECES, MSG_WAITALL);
        }
        _exit(0);
    }
    struct iovec part = {buffer, SIZE};
    struct mmsghdr message = {{.msg_iov = &part, .msg_iovlen = 1}};
    CHECK(recvmsg(ends[0], &message.msg_hdr, MSG_WAITALL) == SIZE);
    CHECK(sendmmsg(ends[0], &message, 1, 0) == 1 && message.msg_len == SIZE);
    CHECK(pwritev2(ends[0], &part, 1, -1, 0) == SIZE);
    CHECK(wait_status(peer) == 0);
    return finish();
}
