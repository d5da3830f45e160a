// How a running process is asked for a check. Both ends are of one release, so none of this is versioned.
#pragma once

#include <signal.h>
#include <stdint.h>
#include <string.h>

// The requester listens on the abstract name CHECK_SOCKET_PREFIX + 16 lower-case hex digits of a random
// number, and queues CHECK_SIGNAL to one thread, with check_request_info(). A snapshot of the process
// connects, makes sure that the listener is root or its own user, and sends a .leaks file. A process that
// cannot begin a scan just then ignores the request, so the requester repeats it until a connection comes. A
// number is served only once.
#define CHECK_SOCKET_PREFIX "leaksweep-check-"
enum { CHECK_SIGNAL = 33 }; // glibc reserves it, and so keeps programs from blocking it

enum check_request {
    CHECK_SCAN = 0x6c730001,
    CHECK_SCAN_WITH_GRAPH,
    CHECK_DONE,        // The file was read: reap the snapshot.
    CHECK_BEFORE_KILL, // From the launcher: another process of the run is about to kill this one.
    CHECK_STOP_THREAD, // From the process itself.
};

// Each connection begins with a question. One with an empty path says that the file follows. Before that, a
// process that cannot read /proc makes a connection of its own for others, which mean what CHANNEL_READ does
// (format/channel.h). The answer to each is an int32_t, a size or -errno, and then so many bytes.
struct check_question {
    uint64_t offset, size;
    char path[64];
};

// A signal's context does not show which system call it interrupted, so the sender tells what
// /proc/PID/task/TID/syscall showed a moment before. All zeros if it could not look.
struct check_hint {
    uint64_t place : 48; // the rest holds only if the thread is still there
    int64_t number : 16;
    int64_t first_argument;
};

// The result of a call overwrites its number or its first argument, so neither has a part in this.
static inline uint64_t check_hint_place(uint64_t pc, uint64_t sp, const long *arguments) {
    const uint64_t factor = 0x9e3779b97f4a7c15U;
    return (((pc * factor + sp) * factor + (uint64_t)arguments[1]) * factor + (uint64_t)arguments[2]) *
                   factor >>
               16 |
           1;
}

static inline struct check_hint check_hint_make(uint64_t pc, uint64_t sp, long number,
                                                const long *arguments) {
    return (struct check_hint){check_hint_place(pc, sp, arguments) & 0xffffffffffffU, (int16_t)number,
                               arguments[0]};
}

// The kernel passes on 48 bytes of a siginfo, of which a queued signal uses 32.
enum { CHECK_HINT_OFFSET = 32 };

static inline siginfo_t check_request_info(enum check_request request, uint64_t value,
                                           struct check_hint hint) {
    siginfo_t info = {.si_signo = CHECK_SIGNAL, .si_errno = (int)request, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)value;
    memcpy((char *)&info + CHECK_HINT_OFFSET, &hint, sizeof hint);
    return info;
}

static inline struct check_hint check_hint_of(const siginfo_t *info) {
    struct check_hint hint;
    memcpy(&hint, (const char *)info + CHECK_HINT_OFFSET, sizeof hint);
    return hint;
}
