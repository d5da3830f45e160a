// How the library and the command talk. Both ends are of one release, so none of this is versioned.
#pragma once

#include <stdint.h>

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
// number, and queues CHECK_SIGNAL to one thread with si_code SI_QUEUE, a request in si_errno, and the
// number in si_value.sival_ptr. A snapshot of the process connects, makes sure that the listener is root
// or its own user, and sends a .leaks file. A process that cannot begin a scan just then ignores the
// request, so the requester repeats it until a connection comes. A number is served only once.
#define CHECK_SOCKET_PREFIX "leaksweep-check-"
enum { CHECK_SIGNAL = 33 }; // glibc reserves it, and so keeps programs from blocking it

enum check_request {
    CHECK_SCAN = 0x6c730001,
    CHECK_SCAN_WITH_GRAPH,
    CHECK_DONE,        // The file was read: reap the snapshot.
    CHECK_BEFORE_KILL, // From a parent that is about to kill its forked copy.
    CHECK_STOP_THREAD, // From the process itself.
};
