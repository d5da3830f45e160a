// The registers as a signal found them, and the frame that the kernel builds for a handler.
#pragma once

#include "arch_frame.h"
#include "prelude/range.h"

#include <signal.h>
#include <ucontext.h>

typedef void signal_handler(int signal, siginfo_t *info, void *context);

// The instruction that was interrupted.
static inline uintptr_t context_pc(const ucontext_t *context);
static inline uintptr_t context_sp(const ucontext_t *context);
static inline uintptr_t context_bp(const ucontext_t *context);
// The register in which a call leaves its return address, or 0 if there is none.
static inline uintptr_t context_link(const ucontext_t *context);

// The addresses at which a signal's frame keeps those registers. `sp` is where its handler returns with.
static inline struct stack_origin context_origin_slots(uintptr_t sp);
static inline uintptr_t context_link_slot(uintptr_t sp);

// It also defines SIGNAL_STACK_BYTES_MIN, as the kernel has it.
#include "machine_context.h"

// Its pc is no return address.
static inline struct stack_origin context_origin(const ucontext_t *context) {
    return (struct stack_origin){context_pc(context), context_sp(context), context_bp(context)};
}

// Calls visit() with each part of a signal frame that holds registers. The rest holds stale words.
void context_each_register_range(const ucontext_t *context, void (*visit)(struct range range, void *argument),
                                 void *argument);

// The lowest address that a copy of the handler's frame below `top` would take.
uintptr_t signal_frame_start(const ucontext_t *context, uintptr_t top);
// Copies the frame there, and enters `handler` as the kernel would have. Its return ends the signal.
_Noreturn void signal_frame_move(const siginfo_t *info, const ucontext_t *context, uintptr_t top,
                                 signal_handler *handler);

// What a handler returns to.
void signal_frame_return(void);

// Defines the handler `name`, which adds `amount` to a 32-bit thread-local counter and goes on to `handler`.
// A signal that comes before the counter shows it finds its pc in SIGNAL_ENTRY_CODE(name).
#define SIGNAL_ENTRY(name, counter, amount, handler)                                                         \
    HIDDEN signal_handler name, name##_counted;                                                              \
    __asm__(ASM_FUNCTION(name) SIGNAL_ENTRY_INSTRUCTIONS(counter, amount) ASM_LABEL(name##_counted)          \
                SIGNAL_ENTRY_JUMP #handler "\n" ASM_END(name))
#define SIGNAL_ENTRY_CODE(name) ((struct range){(uintptr_t)(name), (uintptr_t)name##_counted})

// Lets this thread read memory under any protection key. Returns what to restore.
uint64_t protection_keys_open(void);
void protection_keys_restore(uint64_t rights);
