#include "report/sockets.h"

#include "os/syscall.h"
#include "prelude/compiler.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// A listener that has been stopped must not hang the program. One that reads /proc for it is waited for with
// all threads stopped.
static const int patience_seconds[] = {[LISTENER_RECEIVES] = 20, [LISTENER_READS_PROC] = 3};

static long first_uid;

void sockets_start(void) {
    first_uid = SYSCALL(geteuid);
}

// Anybody can listen on an abstract name. A scan changes protections by what /proc says, so the user that a
// daemon has dropped to, who may not debug it, may not speak for /proc either.
static bool peer_is_trusted(long fd, enum listener_role role) {
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    SYSCALL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.uid == 0 || peer.uid == first_uid ||
           (role == LISTENER_RECEIVES && peer.uid == SYSCALL(geteuid));
}

long socket_connect(const char *name, bool abstract, enum listener_role role) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path) return -ENAMETOOLONG;
    memcpy(address.sun_path + abstract, name, length);
    long fd = SYSCALL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    if (fd < 0) return fd;
    struct timeval patience = {.tv_sec = patience_seconds[role]};
    SYSCALL(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYSCALL(setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    long result;
    do result = SYSCALL(connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + length + 1);
    while (result == -EINTR);
    if (result == 0 && peer_is_trusted(fd, role)) return fd;
    SYSCALL(close, fd);
    return result ? result : -EPERM;
}

bool socket_write(long fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long sent = SYSCALL(sendto, fd, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent <= 0 && sent != -EINTR) return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

bool socket_read(long fd, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long got = SYSCALL(read, fd, (char *)data + done, size - done);
        if (got <= 0 && got != -EINTR) return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

long socket_receive_descriptor(long fd) {
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    long result;
    do result = SYSCALL(recvmsg, fd, &message, MSG_CMSG_CLOEXEC);
    while (result == -EINTR);
    const struct cmsghdr *rights = result > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (!rights || rights->cmsg_type != SCM_RIGHTS) return result < 0 ? result : -EPROTO;
    int received;
    memcpy(&received, CMSG_DATA(rights), sizeof received);
    return received;
}
