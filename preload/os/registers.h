// The x86-64 registers: as a caller left them, and as a signal found them.
#pragma once

#include "os/compiler.h"
#include "os/memory.h"

#include <stdint.h>
#include <ucontext.h>

enum { RED_ZONE_BYTES = 128, ARGUMENT_REGISTERS = 6 };

// What a call pushes on its way through FRAME_ENTRY or frame_call(). From its address upwards, the stack
// holds everything that the caller can still use.
struct call_frame {
    long arguments[ARGUMENT_REGISTERS];
    uintptr_t padding;
    uintptr_t preserved[5];
    uintptr_t bp;
    uintptr_t return_address;
    long stack_argument; // the seventh
};

typedef long frame_handler(struct call_frame *frame, void *datum);

// Defines the exported function `name`, which returns handler(its frame, &datum). Both must be `used`.
#define FRAME_ENTRY(name, handler, datum)                                                                    \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                 \
            ".cfi_startproc\nendbr64\nlea " #datum "(%rip), %r10\nlea " #handler "(%rip), %r11\n"            \
            "jmp frame_enter\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

// Defines the exported function `name`, which goes on to `chosen` with its registers and stack untouched.
// choose() is given the frame, and returns that function.
#define FRAME_DISPATCH(name, choose)                                                                         \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                 \
            ".cfi_startproc\nendbr64\nlea " #choose "(%rip), %r11\n"                                         \
            "jmp frame_dispatch\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

// Returns handler(a frame without arguments, datum).
long frame_call(frame_handler *handler, void *datum);

// Argument registers that the function does not use hold stale words.
static inline void frame_clear_arguments(struct call_frame *frame, int used) {
    for (int i = used; i < ARGUMENT_REGISTERS; i++) frame->arguments[i] = 0;
}

void call_on_stack(void *top, void (*function)(void *), void *argument);

// Zeroes dead stack that the caller's next calls would overlay. The caller makes calls, so has no red zone.
enum { STACK_WIPE_BYTES = 512 };
ALWAYS_INLINE void stack_wipe_below(void) {
    __asm__ volatile("lea -%c0(%%rsp), %%rdi; mov %0, %%ecx; xor %%eax, %%eax; rep stosb"
                     :
                     : "i"(STACK_WIPE_BYTES)
                     : "rax", "rcx", "rdi", "memory");
}

static inline uintptr_t stack_pointer(void) {
    uintptr_t pointer;
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
}

// The address of glibc's control block for this thread, which is also its pthread_t.
static inline uintptr_t thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

// The start of that block.
struct thread_control {
    uintptr_t self;
    uintptr_t dtv; // points into the table of the thread's dynamic TLS blocks
    uintptr_t self_again;
    uintptr_t rest[5];
};

static inline uintptr_t context_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t context_sp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t context_bp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RBP];
}

// The parts of a signal frame that hold registers. The gaps between them hold stale words.
enum { CONTEXT_RANGES_MAX = 6 };
int context_register_ranges(const ucontext_t *context, struct range ranges[CONTEXT_RANGES_MAX]);

// Lets this thread read memory under any protection key. Returns what to restore.
uint32_t protection_keys_open(void);
void protection_keys_restore(uint32_t rights);
