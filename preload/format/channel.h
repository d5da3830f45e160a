// How the processes of a run talk to their launcher. Both ends are of one release, so none of this is
// versioned.
//
// A process may lose its files, its sockets and its descriptors long before it ends. So when it starts it
// maps the launcher's board, a file in memory, and every message goes through that. See docs/protocols.md.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// Its value is TOKEN, then "PID:FD:INODE:PATH". The launcher, PID, has the board open on FD. A process that
// cannot open it through /proc sends TOKEN to a Unix stream socket, and is sent the descriptor. The launcher
// listens at PATH, which survives a new network namespace, and on the abstract name "\0PATH", which survives
// chroot and a change of user. Abstract names are public, and TOKEN is not.
#define CHANNEL_VARIABLE "LEAKSWEEP_CHANNEL"
enum { CHANNEL_TOKEN_SIZE = 32, CHANNEL_SLOTS = 64, CHANNEL_PAYLOAD_MAX = 8192 };

// Pids are reused, and differ between namespaces. So a process goes by a ticket, a number that it draws from
// the board. "Command" is a path and the arguments, each ending in NUL.
enum channel_kind {
    CHANNEL_STARTED =
        1,          // command. The library runs in a new program, which owes a result. `detail` is the ppid.
    CHANNEL_FORKED, // command. So does this copy of the process with the ticket `other`.
    CHANNEL_EXECUTING,   // command. It is about to exec, and CHANNEL_STARTED should follow.
    CHANNEL_HANDED_OVER, // It is about to exec the command of a nested launcher, and will owe nothing here.
    CHANNEL_EXEC_FAILED, // It is what it was before. Of an expected child: there is none.
    CHANNEL_EXPECTED,    // command. The process with the ticket `other` is about to start it. `pid` may be 0.
    CHANNEL_SPAWNED,     // The expected child has this pid.
    CHANNEL_REAPED,   // Its child `detail` has the wait status `other`. Of an expected child, `detail` is 0.
    CHANNEL_PART,     // A part of a .leaks file with one process, at the offset `other`.
    CHANNEL_RESULT,   // The last part.
    CHANNEL_DECLINED, // It cannot write a file. `detail` is the enum leaks_outcome.

    // Questions, whose senders wait for an answer.
    CHANNEL_READ, // A path below /proc/self or /proc/thread-self. The answer is at most `detail` bytes of it,
                  // from the offset `other`: a file's text, a link's target, or a line for each entry.
    CHANNEL_CONFINING, // It is losing /proc, and may go on to change its user. The launcher opens its files
                       // now.
    CHANNEL_KILLING, // It is about to send SIGKILL to `detail`, as kill() takes it; `other` tells one attempt
                     // from the next. The answer is how many of those are yet to be checked.
};

struct channel_message {
    uint32_t kind; // enum channel_kind
    int32_t pid;   // in the process's own namespace
    uint64_t ticket;
    uint64_t
        ticket_address; // of a question: where the sender keeps it, which tells it from others with its pid
    uint64_t other;
    int32_t detail;
    int32_t size; // of the payload, or of the answer; or -errno
};

// A slot's state is one of these, plus CHANNEL_TURN for each time that the slot was freed. Every change is a
// compare-and-swap, so a sender whose slot was taken from it finds that out.
enum { CHANNEL_FREE, CHANNEL_CLAIMED, CHANNEL_POSTED, CHANNEL_ANSWERED, CHANNEL_TURN };

static inline uint32_t channel_state_after(uint32_t state, uint32_t phase) {
    return state - state % CHANNEL_TURN + (phase == CHANNEL_FREE ? CHANNEL_TURN : phase);
}

struct channel_slot {
    uint64_t sequence;
    struct channel_message message;
    char payload[CHANNEL_PAYLOAD_MAX];
};

// It has no lock, since a sender may be killed at any instruction.
struct channel_board {
    _Atomic uint32_t presence; // a robust futex, which the launcher holds for as long as it listens
    _Atomic uint64_t tickets;  // the last that was drawn
    _Atomic uint64_t sequence; // of the last message
    _Atomic uint32_t lost;     // messages that could not be posted
    _Atomic uint32_t bell;     // a futex on which the launcher waits
    _Atomic uint32_t freed;    // a futex on which senders wait for a slot
    _Atomic uint32_t states[CHANNEL_SLOTS];
    struct channel_slot slots[CHANNEL_SLOTS];
};
