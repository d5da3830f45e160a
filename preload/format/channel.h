// How the library and the command talk. Both ends are of one release, so none of this is versioned.
#pragma once

#include <signal.h>
#include <stdint.h>
#include <string.h>

// ---- leaksweep run ----
//
// The launcher listens on a Unix stream socket at PATH, in a private directory, and on the abstract name
// "\0PATH" (no NUL after it). The first survives a new network namespace, the second chroot and dropped
// privileges. Abstract names are public, so a message counts only if it has the secret token.
// The variable holds the token, then PATH, with nothing between them.
#define CHANNEL_VARIABLE "LEAKSWEEP_CHANNEL"
enum { CHANNEL_TOKEN_SIZE = 32 };

// One connection carries one message: this header, then the payload up to the end of the stream. The
// sender waits for no answer, and SO_PEERCRED gives its pid.
struct channel_message {
    char token[CHANNEL_TOKEN_SIZE];
    uint32_t kind; // enum channel_kind
    int32_t child; // the pid that CHANNEL_SPAWNED and CHANNEL_CHILD_KILLED speak of
    int32_t detail;
    int32_t self; // the sender's pid as it sees it, which tells its namespace
};

// "Command" is a path and the arguments, each ending in NUL.
enum channel_kind {
    CHANNEL_STARTED = 1,  // command. The library runs in a new image or a forked child, and owes a result.
                          // `detail` is 1 in a forked child.
    CHANNEL_EXECUTING,    // command. The sender is about to exec; CHANNEL_STARTED should follow.
    CHANNEL_EXEC_FAILED,  // The sender is what it was before CHANNEL_EXECUTING.
    CHANNEL_SPAWNED,      // command. `child` should send CHANNEL_STARTED, or has done so already.
    CHANNEL_CHILD_KILLED, // `child` died of signal `detail`.
    CHANNEL_RESULT,       // A .leaks file with one process. `child`, if not 0, is that process's pid: a
                          // helper task may send in its stead.
    CHANNEL_HANDED_OVER,  // From a nested launcher: the sender reports there now, and owes nothing here.
};

// ---- leaksweep check ----
//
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
    CHECK_BEFORE_KILL, // From a parent that is about to kill its forked copy.
    CHECK_STOP_THREAD, // From the process itself.
};

// A signal's context does not show which system call it interrupted, so the sender tells what
// /proc/PID/task/TID/syscall showed a moment before. All zeros if it could not look.
struct check_hint {
    uint64_t place; // the number holds only if the thread is still there
    int64_t number;
};

static inline uint64_t check_hint_place(uint64_t pc, uint64_t sp, const long *arguments) {
    const uint64_t factor = 0x9e3779b97f4a7c15U;
    return (((pc * factor + sp) * factor + (uint64_t)arguments[0]) * factor + (uint64_t)arguments[1]) | 1;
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
