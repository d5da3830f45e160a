// Signal actions as the kernel has them, past libc and its reserved signals. Callable anywhere.
#pragma once

#include "arch_context.h"

#include <stdbool.h>
#include <stdint.h>

struct signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

enum { ACTION_HAS_RESTORER = 0x04000000 };

#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define EVERY_SIGNAL (~0UL)
// Several of one number may be queued, each with its own value.
#define REALTIME_SIGNALS (EVERY_SIGNAL << 31)
// These come of the instruction that is running, so they cannot wait.
#define SYNCHRONOUS_SIGNALS                                                                                  \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGABRT))
#define SIGNAL_DEFAULT ((signal_handler *)0)
#define SIGNAL_IGNORE ((signal_handler *)1)

static inline bool signal_is_caught_by(signal_handler *handler) {
    return handler != SIGNAL_DEFAULT && handler != SIGNAL_IGNORE;
}

// The kernel has only the first word of a sigset_t.
static inline uint64_t *signal_set_word(sigset_t *set) {
    return set->__val;
}

struct signal_action signal_get_action(int signal);
void signal_set_action(int signal, const struct signal_action *action);
// The handler runs with `mask` blocked. Returns the action that it replaces.
struct signal_action signal_install(int signal, signal_handler *handler, unsigned long flags, uint64_t mask);

// Those that wait for this thread or for the process, and are blocked.
uint64_t signals_pending(void);

// Queues a signal that was received to this thread, as it was.
bool signal_send_again(const siginfo_t *info);
