#include "cli/sockets.h"

#include "symbols/elf_file.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RECEIVE_CHUNK = 1 << 16, SECRET_BYTES = 32 };

int socket_listen(const char *name, bool is_abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name) + 1; // with a NUL before or after it
    if (length > sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path + is_abstract, name, length - 1);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return -1;
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    const struct sockaddr *generic = (const void *)&address;
    if (bind(fd, generic, size) == 0 && listen(fd, INT_MAX) == 0) return fd;
    close(fd);
    return -1;
}

void socket_send_descriptor(int socket, int fd) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = "";
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool socket_read(int fd, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, (char *)data + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

bool socket_receive(int fd, GString *buffer, size_t most) {
    char chunk[RECEIVE_CHUNK];
    while (buffer->len < most) {
        ssize_t got = recv(fd, chunk, MIN(sizeof chunk, most - buffer->len), MSG_DONTWAIT);
        if (got <= 0) return got == 0 || (errno != EAGAIN && errno != EINTR);
        g_string_append_len(buffer, chunk, got);
    }
    return false;
}

char *socket_secret(size_t digits) {
    uint8_t bytes[SECRET_BYTES];
    while (getrandom(bytes, sizeof bytes, 0) < 0)
        if (errno != EINTR) g_error("getrandom: %s", strerror(errno));
    return elf_build_id_text(bytes, MIN(digits / 2, sizeof bytes));
}
