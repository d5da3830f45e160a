#include "roots/kernel.h"

#include "base/text.h"
#include "libc/glibc.h"
#include "os/syscall.h"
#include "procfs/self.h"
#include "roots/declared.h"
#include "roots/kernel_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

// libc queues these by itself too, when POSIX AIO or a name look-up is done, with the program's value.
#define USUAL_QUEUED_SIGNALS                                                                                 \
    ((REALTIME_SIGNALS & ~(SIGNAL_BIT(GLIBC_CANCEL_SIGNAL) | SIGNAL_BIT(GLIBC_SETXID_SIGNAL))) |             \
     SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGIO))

struct capture {
    struct root_words *words;
    uint64_t proc_id;
    byte_vector buffer;
    bool has_blank_epoll_set;
    struct kernel_roots found;
};

// tee() copies what a pipe holds without taking it out.
static bool add_pipe(struct capture *capture, int fd) {
    int queued = 0;
    if ((SYSCALL(fcntl, fd, F_GETFL) & O_ACCMODE) == O_WRONLY || SYSCALL(ioctl, fd, FIONREAD, &queued) ||
        !queued)
        return true;
    int copy[2] = {-1, -1};
    long size = SYSCALL(fcntl, fd, F_GETPIPE_SZ);
    if (size < 0 || !VECTOR_RESERVE(&capture->buffer, (size_t)size)) return false;
    if (SYSCALL(pipe2, copy, O_CLOEXEC | O_NONBLOCK) != 0) return false;
    long copied = -EPERM;
    if (SYSCALL(fcntl, copy[1], F_GETPIPE_SZ) >= size || SYSCALL(fcntl, copy[1], F_SETPIPE_SZ, size) >= size)
        copied = SYSCALL(tee, fd, copy[1], size, SPLICE_F_NONBLOCK);
    uintptr_t start = (uintptr_t)capture->buffer.items;
    long done = 0;
    for (long got; done < copied && (got = SYSCALL(read, copy[0], start + (size_t)done, copied - done)) > 0;)
        done += got;
    SYSCALL(close, copy[0]);
    SYSCALL(close, copy[1]);
    root_words_add_range(capture->words, (struct range){start, start + (size_t)done}, LEAKS_ROOT_KERNEL, 0);
    return done == copied || copied == -EAGAIN;
}

static bool add_epoll_set(struct capture *capture, int fd) {
    if (self_read_descriptor_info(capture->proc_id, fd, &capture->buffer) != 0) return false;
    capture->has_blank_epoll_set |= !strstr(capture->buffer.items, "data:");
    for (const char *at = capture->buffer.items; (at = strstr(at, "data:"));) {
        at += strlen("data:");
        root_words_add(capture->words, text_read_number(&at, 16), LEAKS_ROOT_KERNEL, 0);
    }
    return true;
}

static void add_descriptor(int fd, void *argument) {
    struct capture *capture = argument;
    struct stat status = {0};
    SYSCALL(fstat, fd, &status);
    if (S_ISFIFO(status.st_mode) && !add_pipe(capture, fd)) capture->found.gaps |= LEAKS_GAP_DESCRIPTORS;
    if (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || status.st_size)
        return;

    char target[64];
    self_descriptor_target(capture->proc_id, fd, target, sizeof target);
    if (!*target) capture->found.gaps |= LEAKS_GAP_DESCRIPTORS;
    if (strcmp(target, "anon_inode:[io_uring]") == 0) capture->found.gaps |= LEAKS_GAP_KERNEL_QUEUE;
    if (strcmp(target, "anon_inode:[userfaultfd]") == 0) capture->found.may_have_userfaultfd = true;
    if (strcmp(target, "anon_inode:[eventpoll]") == 0 && !add_epoll_set(capture, fd))
        capture->found.gaps |= LEAKS_GAP_DESCRIPTORS;
}

// Each has a line "signal: NUMBER/VALUE". Returns the signals that they send.
static uint64_t add_timers(struct capture *capture) {
    uint64_t signals = 0;
    long result = self_read_timers(&capture->buffer);
    // A kernel may be built without this file.
    if (result != 0 && (result != -ENOENT || kernel_may_have_timers()))
        capture->found.gaps |= LEAKS_GAP_DESCRIPTORS;
    for (const char *at = capture->buffer.items; result == 0 && (at = strstr(at, "signal:"));) {
        at += strlen("signal:");
        uint64_t signal = text_read_number(&at, 10);
        if (signal >= 1 && signal < NSIG) signals |= SIGNAL_BIT(signal);
        at += *at == '/';
        root_words_add(capture->words, text_read_number(&at, 16), LEAKS_ROOT_KERNEL, 0);
    }
    return signals;
}

// A queued signal's value cannot be read without taking the signal.
static bool may_signals_hold_pointers(const struct world *world, uint64_t timer_signals) {
    uint64_t to_threads = declared_signals(true);
    if (signals_pending() & ((USUAL_QUEUED_SIGNALS & ~timer_signals) | declared_signals(false))) return true;
    VECTOR_EACH (thread, &world->threads) {
        struct task_signals signals;
        if (to_threads && (!task_read_signals(thread->proc_id, &signals) || signals.pending & to_threads))
            return true;
    }
    return false;
}

struct kernel_roots kernel_roots_capture(struct root_words *words, const struct world *world) {
    const struct stopped_thread *self = world_find(world, world->self);
    struct capture capture = {.words = words, .proc_id = self->proc_id};
    bool own_table = (uint64_t)SYSCALL(gettid) == self->tid;
    if (self_list_descriptors(self->proc_id, own_table, add_descriptor, &capture) != 0)
        capture.found.gaps |= LEAKS_GAP_DESCRIPTORS;
    capture.found.may_have_userfaultfd |= (capture.found.gaps & LEAKS_GAP_DESCRIPTORS) != 0;
    if (capture.has_blank_epoll_set && !kernel_shows_epoll_data(own_table ? self->proc_id : 0))
        capture.found.gaps |= LEAKS_GAP_DESCRIPTORS;
    if (may_signals_hold_pointers(world, add_timers(&capture))) capture.found.gaps |= LEAKS_GAP_SIGNALS;
    if (declared_any_hidden_queue()) capture.found.gaps |= LEAKS_GAP_KERNEL_QUEUE;
    VECTOR_FREE(&capture.buffer);
    return capture.found;
}
