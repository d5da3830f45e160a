// Signal masks and actions as the kernel has them, past libc and its reserved signals. Callable anywhere.
#pragma once

#include "os/compiler.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int signal, siginfo_t *info, void *context);

struct signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

enum { ACTION_HAS_RESTORER = 0x04000000 };

#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define SIGNAL_DEFAULT ((signal_handler *)0)
#define SIGNAL_IGNORE ((signal_handler *)1)

// Whether the program's handlers pass through one of ours, which puts them off while a lock is held; and
// whether this thread may be inside one. After a jump out of a handler, it seems to be for good.
extern HIDDEN bool signals_are_wrapped;
extern HIDDEN THREAD_LOCAL volatile bool signals_in_handler;

// Each returns the mask as it was.
uint64_t signals_block(uint64_t mask);
uint64_t signals_unblock(uint64_t mask);
void signals_set_mask(uint64_t mask);

struct signal_action signal_get_action(int signal);
void signal_set_action(int signal, const struct signal_action *action);
// The handler runs with every signal blocked. Returns the action that it replaces.
struct signal_action signal_install(int signal, signal_handler *handler, unsigned long flags);
struct signal_action signal_install_masking(int signal, signal_handler *handler, unsigned long flags,
                                            uint64_t mask);

// Queues a signal that was received to this thread, as it was.
void signal_send_again(siginfo_t *info);

// Sends one of enum check_request, with a value, to a thread. Returns 0 or -errno.
long signal_request(int pid, int tid, int signal, int request, uintptr_t value);
