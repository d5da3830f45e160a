// The library's one signal, by which a thread is asked to stop, and a process to be checked. No other code
// touches it. It is glibc's for setuid, which keeps programs from blocking it, and is passed on when glibc
// has sent it.
//
// Its handler runs on our signal stack, with every signal blocked, and never inside a critical section.
#pragma once

#include "format/request.h"
#include "libc/glibc.h"
#include "os/signals.h"
#include "safepoint/world.h"

#define REQUEST_SIGNAL_BIT SIGNAL_BIT(CHECK_SIGNAL)

// Requests other than a stop go to serve(), with the program's registers.
typedef void request_handler(enum check_request request, uint64_t value, struct caller caller);
void request_signal_start(request_handler *serve);

// Installs the handler again: glibc may have replaced it, or critical_all_signals() may have changed.
void request_signal_install(void);

// glibc replaces it when it starts its first thread, which it may do by itself, for AIO or a timer. It clears
// its flag just afterwards, and then calls calloc for the thread's TLS. So calloc is the place to call this.
extern HIDDEN _Atomic bool request_signal_outlasts_threads;
void request_signal_prepare_for_threads(void);
static inline void request_signal_keep(void) {
    if (UNLIKELY(!glibc_is_single_threaded() && !request_signal_outlasts_threads))
        request_signal_prepare_for_threads();
}

// A set that was filled by hand may have the signal, and waiting for that set would take our requests.
// Returns the set, or a copy without it.
const sigset_t *request_signal_leave_out(const sigset_t *set, sigset_t *copy);

// Returns 0 or -errno.
long request_signal_send(int pid, int tid, enum check_request request, struct check_hint hint);

// A request that is on its way during exec would kill the new program, so that begins with the signal
// blocked, until the library has started in it. Safe in a vfork child.
void request_signal_before_exec(void);
void request_signal_after_failed_exec(void);
