// blocking_calls DISTURBANCE: makes each call that the library wraps, all at once, and checks that it gives
// its native result and does not end early. Prints the name of each that did.
//
//     parked      cycles go on, which find the threads parked
//     signalled   likewise, but a handler that was installed past libc has every thread signalled
//     requested   each thread gets a request every millisecond, as from `check`, with no hint of its call
#include "case.h"
#include "format/request.h"
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <threads.h>

enum { MS = 80, TICK_MS = 10, BYTES = 1 << 20, LARGE_BYTES = 16 << 20, PIECES = 16 };

// What the call is made on, and what another thread does to end it.
enum setting {
    NOTHING,
    SILENT_SOCKET, // has a time-out
    FULL_SOCKET,   // likewise
    SLOW_READER,
    SLOW_WRITER,
    LATE_DATAGRAMS,
    LATE_SIGNAL,
    LATE_POST, // of each kind of semaphore, the message queue, the condition and the barrier
    DEVICE,
};

struct scene {
    const struct row *row;
    pthread_t caller;
    _Atomic int tid, is_over;
    int fd, peer, poller, queue, semaphores;
    struct epoll_event event;
    char *data;
    struct iovec parts[2];
    struct msghdr message;
    struct mmsghdr messages[2];

    struct pollfd polled;
    struct timespec span, deadline, wall_deadline;
    sigset_t none, awaited;
    sem_t semaphore;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    pthread_barrier_t barrier;
};

struct row {
    const char *name;
    enum setting setting;
    long result;
    int error;
    long (*call)(struct scene *s);
};
extern const struct row __start_rows[], __stop_rows[];
#define ROW(name, setting, result, error, ...)                                                               \
    static long call_##name(struct scene *s __attribute__((unused))) {                                       \
        return __VA_ARGS__;                                                                                  \
    }                                                                                                        \
    static const struct row row_##name                                                                       \
        __attribute__((used, section("rows"), aligned(8))) = {#name, setting, result, error, call_##name}

ssize_t __read_chk(int, void *, size_t, size_t), __recv_chk(int, void *, size_t, size_t, int);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t), __pread64_chk(int, void *, size_t, off_t, size_t);
ssize_t __recvfrom_chk(int, void *, size_t, size_t, int, struct sockaddr *, socklen_t *);
int __poll_chk(struct pollfd *, nfds_t, int, size_t);
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);

static const struct timeval LIMIT = {0, MS * 1000};

static int listener_with_limit(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(fd, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) == 0 && listen(fd, 0) == 0);
    CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &LIMIT, sizeof LIMIT) == 0);
    return fd;
}

static long connect_to_full_listener(void) {
    struct sockaddr_un address;
    socklen_t size = sizeof address;
    CHECK(getsockname(listener_with_limit(), (struct sockaddr *)&address, &size) == 0);
    for (;;) {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        CHECK(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &LIMIT, sizeof LIMIT) == 0);
        if (connect(fd, (struct sockaddr *)&address, size) != 0) return -1;
    }
}

static int large_file(void) {
    int fd = memfd_create("data", 0);
    CHECK(ftruncate(fd, BYTES) == 0);
    return fd;
}

static int empty_pipe(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    return ends[1];
}

static long send_to_full_queue(struct scene *s) {
    *(long *)s->data = 1;
    while (msgsnd(s->queue, s->data, 4096, IPC_NOWAIT) == 0) {
    }
    return msgsnd(s->queue, s->data, 4096, 0);
}

static long wait_for_any_signal(struct scene *s) {
    memset(&s->awaited, 0xff, sizeof s->awaited);
    return sigtimedwait(&s->awaited, NULL, &s->span);
}

ROW(read, SILENT_SOCKET, -1, EAGAIN, read(s->fd, s->data, 1));
ROW(__read_chk, DEVICE, LARGE_BYTES, 0, __read_chk(s->fd, s->data, LARGE_BYTES, LARGE_BYTES));
ROW(readv, SILENT_SOCKET, -1, EAGAIN, readv(s->fd, s->parts, 2));
ROW(pread, DEVICE, LARGE_BYTES, 0, pread(s->fd, s->data, LARGE_BYTES, 0));
ROW(pread64, DEVICE, LARGE_BYTES, 0, pread64(s->fd, s->data, LARGE_BYTES, 0));
ROW(__pread_chk, DEVICE, LARGE_BYTES, 0, __pread_chk(s->fd, s->data, LARGE_BYTES, 0, LARGE_BYTES));
ROW(__pread64_chk, DEVICE, LARGE_BYTES, 0, __pread64_chk(s->fd, s->data, LARGE_BYTES, 0, LARGE_BYTES));
ROW(preadv2, DEVICE, BYTES, 0, preadv2(s->fd, s->parts, 2, 0, 0));
ROW(preadv64v2, SILENT_SOCKET, -1, EAGAIN, preadv64v2(s->fd, s->parts, 2, -1, 0));
ROW(getrandom, DEVICE, LARGE_BYTES, 0, getrandom(s->data, LARGE_BYTES, 0));
ROW(write, SLOW_READER, BYTES, 0, write(s->fd, s->data, BYTES));
ROW(writev, SLOW_READER, BYTES, 0, writev(s->fd, s->parts, 2));
ROW(pwritev2, SLOW_READER, BYTES, 0, pwritev2(s->fd, s->parts, 2, -1, 0));
ROW(pwritev64v2, FULL_SOCKET, -1, EAGAIN, pwritev64v2(s->fd, s->parts, 2, -1, 0));
ROW(recv, SLOW_WRITER, BYTES, 0, recv(s->fd, s->data, BYTES, MSG_WAITALL));
ROW(__recv_chk, SILENT_SOCKET, -1, EAGAIN, __recv_chk(s->fd, s->data, 1, 1, 0));
ROW(recvfrom, SLOW_WRITER, BYTES, 0, recvfrom(s->fd, s->data, BYTES, MSG_WAITALL, NULL, NULL));
ROW(__recvfrom_chk, LATE_DATAGRAMS, 1, 0, __recvfrom_chk(s->fd, s->data, 9, 9, MSG_WAITALL, NULL, NULL));
ROW(recvmsg, SLOW_WRITER, BYTES, 0, recvmsg(s->fd, &s->message, MSG_WAITALL));
ROW(recvmmsg, LATE_DATAGRAMS, 2, 0, recvmmsg(s->fd, s->messages, 2, 0, NULL));
ROW(send, FULL_SOCKET, -1, EAGAIN, send(s->fd, s->data, BYTES, 0));
ROW(sendto, SLOW_READER, BYTES, 0, sendto(s->fd, s->data, BYTES, 0, NULL, 0));
ROW(sendmsg, SLOW_READER, BYTES, 0, sendmsg(s->fd, &s->message, 0));
ROW(sendmmsg, SLOW_READER, BYTES, 0,
    sendmmsg(s->fd, s->messages, 2, 0) == 2 ? s->messages[0].msg_len + s->messages[1].msg_len : 0);
ROW(sendfile, SLOW_READER, BYTES, 0, sendfile(s->fd, large_file(), NULL, BYTES));
ROW(sendfile64, SLOW_READER, BYTES, 0, sendfile64(s->fd, large_file(), &(off_t){0}, BYTES));
ROW(splice, SILENT_SOCKET, -1, EAGAIN, splice(s->fd, NULL, empty_pipe(), NULL, 1, 0));
ROW(accept, SILENT_SOCKET, -1, EAGAIN, accept(listener_with_limit(), NULL, NULL));
ROW(accept4, SILENT_SOCKET, -1, EAGAIN, accept4(listener_with_limit(), NULL, NULL, 0));
ROW(connect, SILENT_SOCKET, -1, EAGAIN, connect_to_full_listener());
ROW(poll, NOTHING, 0, 0, poll(&s->polled, 1, MS));
ROW(__poll_chk, LATE_DATAGRAMS, 1, 0, __poll_chk(&s->polled, 1, -1, sizeof s->polled));
ROW(ppoll, NOTHING, 0, 0, ppoll(&s->polled, 1, &s->span, &s->none));
ROW(__ppoll_chk, LATE_SIGNAL, -1, EINTR, __ppoll_chk(&s->polled, 1, NULL, &s->none, sizeof s->polled));
ROW(select, NOTHING, 0, 0, select(0, NULL, NULL, NULL, &(struct timeval){0, MS * 1000}));
ROW(pselect, NOTHING, 0, 0, pselect(0, NULL, NULL, NULL, &s->span, &s->none));
ROW(epoll_wait, NOTHING, 0, 0, epoll_wait(s->poller, &s->event, 1, MS));
ROW(epoll_pwait, NOTHING, 0, 0, epoll_pwait(s->poller, &s->event, 1, MS, &s->none));
ROW(epoll_pwait2, NOTHING, 0, 0, epoll_pwait2(s->poller, &s->event, 1, &s->span, NULL));
ROW(nanosleep, NOTHING, 0, 0, nanosleep(&s->span, NULL));
ROW(clock_nanosleep, NOTHING, 0, 0, clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &s->deadline, NULL));
ROW(usleep, LATE_SIGNAL, -1, EINTR, usleep(100000000));
ROW(sleep, NOTHING, 0, 0, sleep(1));
ROW(thrd_sleep, NOTHING, 0, 0, thrd_sleep(&s->span, NULL));
ROW(pause, LATE_SIGNAL, -1, EINTR, pause());
ROW(sigsuspend, LATE_SIGNAL, -1, EINTR, sigsuspend(&s->none));
ROW(sigwait, LATE_POST, 0, 0, sigwait(&s->awaited, &(int){0}));
ROW(sigwaitinfo, LATE_POST, SIGUSR2, 0, sigwaitinfo(&s->awaited, NULL));
ROW(sigtimedwait, NOTHING, -1, EAGAIN, wait_for_any_signal(s));
ROW(msgrcv, LATE_POST, 1, 0, msgrcv(s->queue, s->data, 8, 2, 0));
ROW(msgsnd, LATE_POST, 0, 0, send_to_full_queue(s));
ROW(semop, LATE_POST, 0, 0, semop(s->semaphores, &(struct sembuf){0, -1, 0}, 1));
ROW(semtimedop, NOTHING, -1, EAGAIN, semtimedop(s->semaphores, &(struct sembuf){0, -1, 0}, 1, &s->span));
ROW(sem_wait, LATE_POST, 0, 0, sem_wait(&s->semaphore));
ROW(sem_timedwait, NOTHING, -1, ETIMEDOUT, sem_timedwait(&s->semaphore, &s->wall_deadline));
ROW(sem_clockwait, NOTHING, -1, ETIMEDOUT, sem_clockwait(&s->semaphore, CLOCK_MONOTONIC, &s->deadline));
ROW(pthread_cond_wait, LATE_POST, 0, 0, pthread_cond_wait(&s->condition, &s->mutex));
ROW(pthread_cond_timedwait, NOTHING, ETIMEDOUT, 0,
    pthread_cond_timedwait(&s->condition, &s->mutex, &s->wall_deadline));
ROW(pthread_cond_clockwait, NOTHING, ETIMEDOUT, 0,
    pthread_cond_clockwait(&s->condition, &s->mutex, CLOCK_MONOTONIC, &s->deadline));
ROW(pthread_barrier_wait, LATE_POST, 1, 0, pthread_barrier_wait(&s->barrier) <= 0);
ROW(syscall, NOTHING, 0, 0, syscall(SYS_epoll_wait, s->poller, &s->event, 1, MS));

static void post_everything(struct scene *s) {
    static char taken[sizeof(long) + 4096];
    msgrcv(s->queue, taken, 4096, 1, IPC_NOWAIT);
    msgsnd(s->queue, (long[]){2, 0}, 1, IPC_NOWAIT);
    CHECK(semop(s->semaphores, &(struct sembuf){0, 1, 0}, 1) == 0 && sem_post(&s->semaphore) == 0);
    pthread_kill(s->caller, SIGUSR2);
    pthread_cond_signal(&s->condition);
}

static void *play_other_side(void *argument) {
    static char piece[BYTES / PIECES];
    struct scene *s = argument;
    enum setting setting = s->row->setting;
    for (int i = 0; i < PIECES; i++) {
        usleep(MS * 1000 / PIECES);
        if (setting == SLOW_READER) CHECK(recv(s->peer, piece, sizeof piece, MSG_WAITALL) == sizeof piece);
        if (setting == SLOW_WRITER) CHECK(write(s->peer, piece, sizeof piece) == sizeof piece);
    }
    if (s->row == &row_pthread_barrier_wait) pthread_barrier_wait(&s->barrier);
    for (; !s->is_over; usleep(10000)) {
        if (setting == LATE_DATAGRAMS) send(s->peer, "x", 1, MSG_DONTWAIT);
        if (setting == LATE_SIGNAL) pthread_kill(s->caller, SIGUSR1);
        if (setting == LATE_POST) post_everything(s);
    }
    return NULL;
}

static struct timespec in_a_while(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    long ns = time.tv_nsec + MS * 1000000L;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

static void set_scene(struct scene *s) {
    enum setting setting = s->row->setting;
    int ends[2];
    CHECK(socketpair(AF_UNIX, setting == LATE_DATAGRAMS ? SOCK_DGRAM : SOCK_STREAM, 0, ends) == 0);
    s->fd = setting == DEVICE ? open("/dev/urandom", O_RDONLY) : ends[0];
    s->peer = ends[1];
    s->data = map_pages(setting == DEVICE ? LARGE_BYTES : BYTES, MAP_PRIVATE);
    if (setting == SILENT_SOCKET || setting == FULL_SOCKET)
        CHECK(setsockopt(s->fd, SOL_SOCKET, setting == FULL_SOCKET ? SO_SNDTIMEO : SO_RCVTIMEO, &LIMIT,
                         sizeof LIMIT) == 0);
    while (setting == FULL_SOCKET && send(s->fd, s->data, BYTES, MSG_DONTWAIT) > 0) {
    }
    s->parts[0] = (struct iovec){s->data, BYTES / 2};
    s->parts[1] = (struct iovec){s->data + BYTES / 2, BYTES / 2};
    s->message = (struct msghdr){.msg_iov = s->parts, .msg_iovlen = 2};
    for (int i = 0; i < 2; i++)
        s->messages[i].msg_hdr = (struct msghdr){.msg_iov = s->parts + i, .msg_iovlen = 1};
    s->poller = epoll_create1(0);
    s->polled = (struct pollfd){s->fd, POLLIN};
    s->span = (struct timespec){0, MS * 1000000L};
    s->queue = msgget(IPC_PRIVATE, 0600);
    s->semaphores = semget(IPC_PRIVATE, 1, 0600);
    sigaddset(&s->awaited, SIGUSR2);
    sem_init(&s->semaphore, 0, 0);
    pthread_barrier_init(&s->barrier, NULL, 2);
    pthread_mutex_lock(&s->mutex);
}

// A slow reader has had all but a socket's buffer when the call returns, and a device takes no set time.
static void *make_call(void *argument) {
    struct scene *s = argument;
    const struct row *row = s->row;
    set_scene(s);
    s->caller = pthread_self();
    s->tid = gettid();
    int64_t began = now_ns();
    s->deadline = in_a_while(CLOCK_MONOTONIC);
    s->wall_deadline = in_a_while(CLOCK_REALTIME);
    pthread_t other = start(play_other_side, s);
    long result = row->call(s);
    int error = result == -1 ? errno : 0;
    long ms = (now_ns() - began) / 1000000;
    long least_ms = row->setting == SILENT_SOCKET || row->setting == FULL_SOCKET ? MS - 2 * TICK_MS : MS;
    s->is_over = 1;
    msgctl(s->queue, IPC_RMID, NULL);
    bool is_early = ms < least_ms && row->setting != SLOW_READER && row->setting != DEVICE;
    if (result != row->result || error != row->error || is_early) {
        dprintf(1, "FAIL %s gave %ld, errno %d, after %ld ms\n", row->name, result, error, ms);
        _exit(1);
    }
    join(other);
    semctl(s->semaphores, 0, IPC_RMID);
    dprintf(1, "%s\n", row->name);
    arrive();
    return NULL;
}

static void do_nothing(int number) {
    (void)number;
}

static void install_past_libc(int number) {
    uintptr_t raw[4] = {0};
    CHECK(signal(number, do_nothing) != SIG_ERR && syscall(SYS_rt_sigaction, number, NULL, raw, 8) == 0);
    raw[0] = (uintptr_t)do_nothing;
    CHECK(syscall(SYS_rt_sigaction, number, raw, NULL, 8) == 0);
}

int main(int argc, char **argv) {
    static struct scene scenes[100];
    int count = (int)(__stop_rows - __start_rows);
    unshare(CLONE_NEWIPC); // where that is allowed, a failure leaves no queue behind
    sigset_t awaited = {0};
    sigaddset(&awaited, SIGUSR2);
    CHECK(argc == 2 && count <= 100 && sigprocmask(SIG_BLOCK, &awaited, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL) == 0);
    CHECK(signal(SIGUSR2, do_nothing) != SIG_ERR);
    if (!strcmp(argv[1], "signalled")) install_past_libc(SIGPWR);
    for (int i = 0; i < count; i++) {
        scenes[i].row = &__start_rows[i];
        start(make_call, &scenes[i]);
    }
    siginfo_t request = check_request_info(CHECK_DONE, 1, (struct check_hint){0});
    for (; __atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < count; usleep(1000)) {
        for (int i = 0; i < 64; i++) free(make(40));
        for (int i = 0; i < count && !strcmp(argv[1], "requested"); i++)
            if (scenes[i].tid && !scenes[i].is_over)
                syscall(SYS_rt_tgsigqueueinfo, getpid(), scenes[i].tid, CHECK_SIGNAL, &request);
    }
    return finish();
}
