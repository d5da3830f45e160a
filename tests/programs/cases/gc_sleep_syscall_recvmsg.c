// what: garbage is reclaimed while a thread waits in syscall(SYS_recvmsg), which then gets its byte
// mode: reclaim
#include "case.h"
#include <sys/socket.h>
#include <sys/syscall.h>
static int ends[2];

static void *receive(void *unused) {
    char byte = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};
    arrive();
    CHECK(syscall(SYS_recvmsg, ends[0], &message, 0) == 1 && byte == 'x');
    return unused;
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t thread = start(receive, NULL);
    await(1);
    churn(300);
    CHECK(write(ends[1], "x", 1) == 1);
    join(thread);
    return finish();
}
