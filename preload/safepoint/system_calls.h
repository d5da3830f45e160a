// What has to be known of each system call that waits, to take it up again after a signal.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How a call that a signal has ended with EINTR knows how much longer to wait.
enum call_timeout {
    TIMEOUT_REPEATS,      // it has none, an absolute one, or one that the kernel counted down in place
    TIMEOUT_REMEMBERED,   // by the kernel, for restart_syscall, until a handler returns
    TIMEOUT_MILLISECONDS, // an argument, which is for us to shorten
    TIMEOUT_TIMESPEC,     // likewise
    TIMEOUT_TO_RECEIVE,   // SO_RCVTIMEO, if the first argument is a socket
    TIMEOUT_TO_SEND,      // SO_SNDTIMEO
};

// Where a call has the data that a signal may leave half moved.
enum call_data {
    DATA_NONE,
    DATA_BUFFER,   // an address and a size
    DATA_VECTOR,   // an array of iovec and its length
    DATA_MESSAGE,  // a msghdr
    DATA_MESSAGES, // an array of mmsghdr and its length
    DATA_COUNT,    // just a size; the kernel keeps the positions
};

// Arguments count from 1 here, so that 0 can say that there is none.
struct system_call {
    bool waits;
    enum call_timeout timeout : 8;
    enum call_data data : 8;
    uint8_t timeout_argument, mask_argument, data_argument, offset_argument, flags_argument;
    bool is_message; // its flags are MSG_*, and not RWF_*
};

// All zeros for a call that is not listed. Some calls wait, or have a time-out, only with certain arguments.
struct system_call system_call_describe(long number, const long *arguments);
// True if it is listed, whatever its arguments.
bool system_call_may_wait(long number);
bool system_call_has_timeout_argument(long number);

// The signals that the call blocks while it waits, in place of the thread's own mask. NULL if it does not.
const uint64_t *system_call_mask(long number, const long *arguments);
