#include "roots/kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { PROC_PATH_MAX = 64 };

struct capture {
    struct root_words *words;
    uint64_t proc_id;
    byte_vector buffer;
    uint32_t gaps;
};

// Each value follows a `label`, and the first `separator` after that if there is one.
static long add_values(struct capture *capture, const char *path, const char *label, char separator) {
    long result = file_read(path, &capture->buffer);
    for (const char *at = capture->buffer.items; result == 0 && (at = strstr(at, label));) {
        at += strlen(label);
        const char *end = separator ? strchr(at, separator) : NULL;
        if (end) at = end + 1;
        root_words_add(capture->words, text_read_number(&at, 16), LEAKS_ROOT_KERNEL, 0);
    }
    return result;
}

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

static void add_descriptor(int fd, void *argument) {
    struct capture *capture = argument;
    struct stat status = {0};
    SYSCALL(fstat, fd, &status);
    if (S_ISFIFO(status.st_mode) && !add_pipe(capture, fd)) capture->gaps |= LEAKS_GAP_DESCRIPTORS;
    if (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || status.st_size)
        return;

    char path[PROC_PATH_MAX];
    char target[PROC_PATH_MAX] = "";
    text_format(path, sizeof path, "/proc/self/task/%lu/fd/%d", capture->proc_id, fd);
    SYSCALL(readlink, path, target, sizeof target - 1);
    if (strcmp(target, "anon_inode:[io_uring]") == 0) capture->gaps |= LEAKS_GAP_KERNEL_QUEUE;
    if (strcmp(target, "anon_inode:[eventpoll]") != 0) return;
    text_format(path, sizeof path, "/proc/self/task/%lu/fdinfo/%d", capture->proc_id, fd);
    if (add_values(capture, path, "data:", 0) != 0) capture->gaps |= LEAKS_GAP_DESCRIPTORS;
}

uint32_t kernel_roots_capture(struct root_words *words, const struct stopped_thread *thread) {
    struct capture capture = {.words = words, .proc_id = thread->proc_id};
    char path[PROC_PATH_MAX];
    text_format(path, sizeof path, "/proc/self/task/%lu/fd", thread->proc_id);
    bool own_table = (uint64_t)SYSCALL(gettid) == thread->tid;
    if (file_list_numbers(path, own_table, add_descriptor, &capture) != 0)
        capture.gaps |= LEAKS_GAP_DESCRIPTORS;
    // A kernel may be built without this file.
    long timers = add_values(&capture, "/proc/self/timers", "signal:", '/');
    if (timers != 0 && timers != -ENOENT) capture.gaps |= LEAKS_GAP_DESCRIPTORS;
    VECTOR_FREE(&capture.buffer);
    return capture.gaps;
}
