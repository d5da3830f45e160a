#include "report/channel.h"

#include "base/text.h"
#include "os/syscall.h"
#include "process/process.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// A listener that has been stopped must not hang the program.
enum { PATIENCE_SECONDS = 20 };

static char token[CHANNEL_TOKEN_SIZE];
static char launcher_path[sizeof((struct sockaddr_un){0}.sun_path) - 1];
static long first_uid;

void channel_start(void) {
    const char *value = process_variable(CHANNEL_VARIABLE);
    first_uid = SYSCALL(geteuid);
    if (!value || strlen(value) <= sizeof token || strlen(value) >= sizeof token + sizeof launcher_path)
        return;
    memcpy(token, value, sizeof token);
    text_format(launcher_path, sizeof launcher_path, "%s", value + sizeof token);
}

bool channel_is_open(void) {
    return *launcher_path;
}

// Anybody can listen on an abstract name.
static bool peer_is_trusted(long fd) {
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    SYSCALL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.uid == 0 || peer.uid == first_uid || peer.uid == SYSCALL(geteuid);
}

static long connect_to(const char *name, bool abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    memcpy(address.sun_path + abstract, name, length);
    long fd = SYSCALL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    if (fd < 0) return fd;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    SYSCALL(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    long result;
    do result = SYSCALL(connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + length + 1);
    while (result == -EINTR);
    if (result == 0 && peer_is_trusted(fd)) return fd;
    SYSCALL(close, fd);
    return result ? result : -EPERM;
}

bool channel_write(long fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long sent = SYSCALL(sendto, fd, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent <= 0 && sent != -EINTR) return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

void channel_send(enum channel_kind kind, int child, int detail, const void *payload, size_t size) {
    if (!channel_is_open() || process.phase == PROCESS_SANDBOXED) return;
    long fd = connect_to(launcher_path, false);
    if (fd < 0 && fd != -EAGAIN) fd = connect_to(launcher_path, true);
    if (fd < 0) return;
    struct channel_message message = {
        .kind = kind, .child = child, .detail = detail, .self = (int)SYSCALL(getpid)};
    memcpy(message.token, token, sizeof token);
    if (channel_write(fd, &message, sizeof message)) channel_write(fd, payload, size);
    // Another thread may have forked, and its child may hold the descriptor.
    SYSCALL(shutdown, fd, SHUT_WR);
    SYSCALL(close, fd);
}

long channel_connect_to_requester(uint64_t number) {
    char name[sizeof CHECK_SOCKET_PREFIX + 16];
    text_format(name, sizeof name, CHECK_SOCKET_PREFIX "%lx", number);
    return connect_to(name, true);
}
