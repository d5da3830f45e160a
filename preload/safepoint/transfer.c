#include "safepoint/transfer.h"

#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
    MEMORY_DEVICES = 1,        // the major number of /dev/zero and /dev/urandom
    KERNEL_WILL_RESTART = 512, // ERESTARTSYS
};
// The kernel moves no more in one call.
#define BYTES_MAX ((long)INT32_MAX - (long)PAGE_BYTES + 1)

static long *argument(struct resumption *resumption, int place) {
    return &resumption->call.arguments[place - 1];
}

static long flags_of(struct resumption *resumption) {
    return resumption->kind.flags_argument ? (int)*argument(resumption, resumption->kind.flags_argument) : 0;
}

static int socket_option(long fd, int option) {
    int value = 0;
    socklen_t size = sizeof value;
    SYSCALL(getsockopt, fd, SOL_SOCKET, option, &value, &size);
    return value;
}

static bool is_terminal(long fd) {
    char settings[64];
    return SYSCALL(ioctl, fd, TCGETS, settings) == 0;
}

// A short count is the usual answer of most reads, and of a write to a full disk.
static bool goes_to_the_end(struct resumption *resumption) {
    long number = resumption->call.number;
    long fd = resumption->call.arguments[0];
    long flags = flags_of(resumption);
    bool sends = resumption->kind.timeout == TIMEOUT_TO_SEND;
    struct stat status = {0};
    if (number == SYS_getrandom || number == SYS_copy_file_range) return true;
    if (flags & (resumption->kind.is_message ? MSG_DONTWAIT | MSG_PEEK | MSG_OOB : RWF_NOWAIT) ||
        SYSCALL(fstat, fd, &status) != 0)
        return false;
    if (S_ISCHR(status.st_mode) && (status.st_rdev >> 8 & 0xfff) == MEMORY_DEVICES) return true;
    if (SYSCALL(fcntl, fd, F_GETFL) & O_NONBLOCK) return false;
    if (number == SYS_sendfile) return !S_ISFIFO(status.st_mode);
    if (number == SYS_recvmmsg) return !(flags & MSG_WAITFORONE);
    if (sends)
        return S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode) ||
               (S_ISCHR(status.st_mode) && is_terminal(fd));
    return resumption->kind.is_message && flags & MSG_WAITALL && socket_option(fd, SO_TYPE) == SOCK_STREAM;
}

// Makes the call on one piece. Addresses and control data went with the first.
static long move_piece(struct resumption *resumption, struct iovec piece) {
    long *data = argument(resumption, resumption->kind.data_argument);
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (resumption->kind.data == DATA_MESSAGE) {
        data[0] = (long)&message;
    } else if (resumption->kind.data == DATA_VECTOR) {
        data[0] = (long)&piece;
        data[1] = 1;
    } else if (resumption->kind.data == DATA_COUNT) {
        data[0] = (long)piece.iov_len;
    } else {
        data[0] = (long)piece.iov_base;
        data[1] = (long)piece.iov_len;
        if (resumption->kind.is_message) data[3] = data[4] = 0;
    }
    return resumption_make(resumption);
}

static long size_of(const struct iovec *parts, size_t count) {
    long size = 0;
    for (size_t i = 0; i < count; i++)
        size = MIN(size + (long)MIN(parts[i].iov_len, (size_t)BYTES_MAX), BYTES_MAX);
    return size;
}

static long move_rest(struct resumption *resumption, const struct iovec *parts, size_t count, long done) {
    long *offset =
        resumption->kind.offset_argument ? argument(resumption, resumption->kind.offset_argument) : NULL;
    long first_offset = offset ? *offset : -1;
    long part_start = 0;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        long part_end = MIN(part_start + size_of(part, 1), BYTES_MAX);
        while (done < part_end) {
            if (first_offset >= 0) *offset = first_offset + done;
            struct iovec piece = {(void *)((long)part->iov_base + done - part_start),
                                  (size_t)(part_end - done)};
            long moved = move_piece(resumption, piece);
            done += MAX(moved, 0);
            if (moved <= 0 || (done < part_end && !resumption->was_disturbed)) return done;
        }
        part_start = part_end;
    }
    return done;
}

// False if the message stays short, which ends a sendmmsg.
static bool finish_sent_message(struct resumption *resumption, struct mmsghdr *message) {
    const struct resumed_call call = resumption->call;
    resumption->call =
        (struct resumed_call){SYS_sendmsg, {call.arguments[0], 0, flags_of(resumption)}, .mask = call.mask};
    resumption->kind.data = DATA_MESSAGE;
    const struct msghdr *header = &message->msg_hdr;
    message->msg_len = (unsigned)move_rest(resumption, header->msg_iov, header->msg_iovlen, message->msg_len);
    resumption->call = call;
    return message->msg_len == size_of(header->msg_iov, header->msg_iovlen);
}

// Many kernels leave the interruption in the socket, as an error for the next call. This takes it out.
static bool would_receive_more(const long *arguments) {
    const struct timespec *time_left = (const struct timespec *)arguments[4];
    int error = socket_option(arguments[0], SO_ERROR);
    return (!error || error == KERNEL_WILL_RESTART || error == EINTR) &&
           (!time_left || time_left->tv_sec || time_left->tv_nsec);
}

static long move_more_messages(struct resumption *resumption, long done) {
    long *arguments = resumption->call.arguments;
    struct mmsghdr *messages = (struct mmsghdr *)arguments[1];
    long count = MIN((unsigned)arguments[2], UIO_MAXIOV);
    bool sends = resumption->call.number == SYS_sendmmsg;
    for (;;) {
        if (sends && !finish_sent_message(resumption, &messages[done - 1])) return done;
        if (done == count || (!sends && !would_receive_more(arguments))) return done;
        arguments[1] = (long)(messages + done);
        arguments[2] = count - done;
        long moved = resumption_make(resumption);
        done += MAX(moved, 0);
        if (moved <= 0 || !resumption->was_disturbed) return done;
    }
}

long transfer_finish(struct resumption *resumption, long done) {
    enum call_data data = resumption->kind.data;
    if (data == DATA_NONE) return done;
    const long *place = argument(resumption, resumption->kind.data_argument);
    if (data == DATA_MESSAGES)
        return goes_to_the_end(resumption) ? move_more_messages(resumption, done) : done;

    struct iovec whole = {(void *)place[0], (size_t)place[data != DATA_COUNT]};
    const struct iovec *parts = data == DATA_VECTOR ? (const struct iovec *)place[0] : &whole;
    size_t count = data == DATA_VECTOR ? (unsigned)place[1] : 1;
    if (data == DATA_MESSAGE) {
        const struct msghdr *message = (const struct msghdr *)place[0];
        // Control data ends a read early too, and the kernel has overwritten how much room there is for more.
        if (resumption->call.number == SYS_recvmsg && message->msg_control) return done;
        parts = message->msg_iov;
        count = message->msg_iovlen;
    }
    if (done >= size_of(parts, count) || !goes_to_the_end(resumption)) return done;
    return move_rest(resumption, parts, count, done);
}
