// Critical sections, and the signal mask. No other code changes the mask.
//
// A handler of the program's might allocate, wait or jump away, so it must not run while its thread holds one
// of our locks, or is on its way into another handler. A signal that comes then is deferred: it is kept, all
// others are held back by the mask, and the end of the outermost section delivers it and restores the mask.
// So there is one saved mask for each thread, whoever asked for signals to be held.
#pragma once

#include "os/signals.h"

// What a section adds to the depth: for a lock, and for other work that no handler may interrupt, such as a
// signal's own way to its handler.
#define CRITICAL_LOCK 1
#define CRITICAL_SIGNAL 0x10000

// The kernel may begin several signals at once, each inside the one before. The innermost comes first here.
struct deferred_signals {
    unsigned count;
    siginfo_t infos[16];
};

extern HIDDEN THREAD_LOCAL volatile uint32_t critical_depth;
extern HIDDEN THREAD_LOCAL volatile bool critical_holds_signals;

void critical_release_signals(void);

ALWAYS_INLINE void critical_enter(uint32_t kind) {
    critical_depth += kind;
}

// Handlers may run in here, and may not return.
ALWAYS_INLINE void critical_leave(uint32_t kind) {
    if ((critical_depth -= kind) == 0 && UNLIKELY(critical_holds_signals)) critical_release_signals();
}

// Gives the calling thread room to keep signals in.
void critical_adopt(struct deferred_signals *room);
// `deliver` is called in a CRITICAL_SIGNAL section, and is to take one signal and leave the section.
void critical_deliver_through(void (*deliver)(void));

// The kernel drops a signal that is ignored, unless the thread that it is sent to blocks it. Then it wakes
// another thread, and cuts that one's call short. So "all signals" are here all but those that are ignored.
uint64_t critical_all_signals(void);
void critical_set_ignored(uint64_t signals);

// ---- Inside a section ----

// Blocks all signals but `admitted` until the outermost section ends, or the next call.
void critical_hold_signals(uint64_t admitted);

// A fault whose signal is blocked kills the process. So while these are admitted, no other call blocks them.
#define FAULT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))
void critical_admit_faults(bool admit);

// The mask that the end of the section will set. Only while signals are held.
uint64_t critical_program_mask(void);
void critical_set_program_mask(uint64_t mask);

// For a handler, which then returns. A signal that is not kept is queued again, and loses its place among
// others of its number. False if the mask cannot be changed, so that nothing can be deferred.
bool critical_defer(const siginfo_t *info, ucontext_t *context, bool keep);
bool critical_can_keep(void);

// The outermost signal that was kept, or NULL. It stays valid while signals are held.
const siginfo_t *critical_take_deferred(void);
bool critical_has_deferred(void);
// In a forked child: those signals were the parent's.
void critical_forget_deferred(void);

// ---- Outside any section: changes that are meant to last ----

// Each returns the mask as it was.
uint64_t signal_mask_block(uint64_t signals);
uint64_t signal_mask_unblock(uint64_t signals);
void signal_mask_set(uint64_t mask);

// Ends the process as the signal's default action does. Returns only if that cannot be done.
void signal_die_of(int signal);
// For a handler, which has the signal blocked. The process dies where it was interrupted, so a core file is
// as it would have been.
void signal_die_on_return(const siginfo_t *info, ucontext_t *context);
