// Blocking calls: each waits for as long as it was asked to, and moves all that it was given.
#include "chaos.h"
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { TRANSFER_BYTES = 1 << 20, PIECE_BYTES = 64 << 10 };

static long wait_in_stdio(int fd) {
    char line[8];
    FILE *stream = fdopen(dup(fd), "r");
    long result = fgets(line, sizeof line, stream) ? 1 : -1;
    int error = errno;
    fclose(stream);
    errno = error;
    return result;
}

static long wait_on_semaphore(long ms) {
    sem_t never;
    int64_t end = now_ns() + ms * 1000000;
    sem_init(&never, 0, 0);
    return sem_clockwait(&never, CLOCK_MONOTONIC, &(struct timespec){end / 1000000000, end % 1000000000});
}

static long sleep_by_instruction(const struct timespec *span) {
    long result = SYS_nanosleep;
    __asm__ volatile("syscall" : "+a"(result) : "D"(span), "S"(0) : "rcx", "r11", "memory");
    return result;
}

BEHAVIOUR(wait_until_time_is_up) {
    long ms = 12 + 4 * roll(actor, 6);
    struct timespec span = {0, ms * 1000000};
    struct timeval limit = {0, ms * 1000};
    struct epoll_event event;
    sigset_t some;
    int ends[2], poller = epoll_create1(0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    sigemptyset(&some);
    sigaddset(&some, SIGWINCH);
    unsigned way = roll(actor, 12);
    int64_t began = now_ns();
    long result = 0;
    switch (way) {
    case 0: result = nanosleep(&span, NULL); break;
    case 1: result = poll(&(struct pollfd){ends[0], POLLIN}, 1, (int)ms); break;
    case 2: result = select(0, NULL, NULL, NULL, &limit); break;
    case 3: result = ppoll(NULL, 0, &span, &some); break;
    case 4: result = epoll_wait(poller, &event, 1, (int)ms); break;
    case 5: result = epoll_pwait(poller, &event, 1, (int)ms, &some); break;
    case 6: result = sigtimedwait(&some, NULL, &span); break;
    case 7: result = recv(ends[0], &event, 1, 0); break;
    case 8: result = wait_in_stdio(ends[0]); break;
    case 9: result = wait_on_semaphore(ms); break;
    case 10: result = syscall(SYS_epoll_wait, poller, &event, 1, ms); break;
    default: result = sleep_by_instruction(&span);
    }
    // A socket's time-out is counted in ticks, and may end one early.
    int64_t slack = way == 7 || way == 8 ? 10000000 : 0;
    observe(actor, " %u %ld %d %d", way, result, result == -1 ? errno : 0,
            now_ns() - began >= ms * 1000000 - slack);
    close(poller), close(ends[0]), close(ends[1]);
}

struct peer {
    int fd;
    bool sends;
    char *data;
};

static void *move_slowly(void *argument) {
    const struct peer *peer = argument;
    for (ssize_t done = 0, moved = 1; done < TRANSFER_BYTES && moved > 0; done += moved) {
        size_t size = TRANSFER_BYTES - done < PIECE_BYTES ? TRANSFER_BYTES - done : PIECE_BYTES;
        nap(700);
        moved =
            peer->sends ? write(peer->fd, peer->data + done, size) : read(peer->fd, peer->data + done, size);
    }
    return NULL;
}

static long write_through_stdio(int fd, const char *data) {
    FILE *stream = fdopen(dup(fd), "w");
    long written = (long)fwrite(data, 1, TRANSFER_BYTES, stream);
    return fclose(stream) == 0 ? written : -1;
}

BEHAVIOUR(move_much_data) {
    unsigned way = roll(actor, 8);
    int ends[2];
    CHECK((way < 3 && roll(actor, 2) ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    if (roll(actor, 2))
        setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){100}, sizeof(struct timeval));
    char *sent = make(TRANSFER_BYTES), *received = calloc(1, TRANSFER_BYTES);
    struct peer peer = {ends[0], way >= 6, way >= 6 ? sent : received};
    char *mine = peer.sends ? received : sent;
    struct iovec parts[] = {{mine, 1000}, {mine + 1000, 0}, {mine + 1000, TRANSFER_BYTES - 1000}};
    struct mmsghdr messages[] = {{{.msg_iov = parts, .msg_iovlen = 2}},
                                 {{.msg_iov = parts + 2, .msg_iovlen = 1}}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    pthread_t thread = start(move_slowly, &peer);
    long result = 0;
    switch (way) {
    case 0: result = write(ends[1], mine, TRANSFER_BYTES); break;
    case 1: result = writev(ends[1], parts, 3); break;
    case 2: result = write_through_stdio(ends[1], mine); break;
    case 3: result = send(ends[1], mine, TRANSFER_BYTES, 0); break;
    case 4: result = sendmsg(ends[1], &message, 0); break;
    case 5: result = sendmmsg(ends[1], messages, 2, 0) + (long)messages[1].msg_len; break;
    case 6: result = recv(ends[1], mine, TRANSFER_BYTES, MSG_WAITALL); break;
    default: result = recvmsg(ends[1], &message, MSG_WAITALL);
    }
    observe(actor, " %u %ld", way, result);
    CHECK(result > TRANSFER_BYTES - 1000);
    join(thread);
    observe(actor, " %d", intact(received, TRANSFER_BYTES));
    close(ends[0]), close(ends[1]);
    free(sent), free(received);
}
