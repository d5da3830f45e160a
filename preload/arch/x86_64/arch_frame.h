// The registers and the stack as a caller left them, and the one way to switch stacks.
#pragma once

#include "arch_assembly.h"
#include "arch_syscall.h"
#include "prelude/compiler.h"

#include <stddef.h>
#include <stdint.h>

// A function may use so much below its stack pointer.
enum { RED_ZONE_BYTES = 128 };

// The registers of a frame that is making a call: all that a walk of the stack needs.
struct stack_origin {
    uintptr_t pc; // the return address
    uintptr_t sp; // as it will be after the return
    uintptr_t bp;
};

// The caller of the function that this is written in.
#define STACK_ORIGIN()                                                                                       \
    ((struct stack_origin){(uintptr_t)__builtin_return_address(0),                                           \
                           (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t),                    \
                           *(uintptr_t *)__builtin_frame_address(0)})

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

static inline struct stack_origin frame_origin(const struct call_frame *frame) {
    return (struct stack_origin){frame->return_address, (uintptr_t)&frame->stack_argument, frame->bp};
}

// Where the frame of a call from this stack pointer lies.
static inline const struct call_frame *frame_below(uintptr_t sp) {
    return (const struct call_frame *)(sp - offsetof(struct call_frame, stack_argument));
}

typedef long frame_handler(struct call_frame *frame, void *datum);

// Defines the exported function `name`, which returns handler(its frame, &datum). Both must be `used`.
#define FRAME_ENTRY(name, handler, datum)                                                                    \
    __asm__(ASM_EXPORTED_FUNCTION(name) "endbr64\nlea " #datum "(%rip), %r10\nlea " #handler                 \
                                        "(%rip), %r11\njmp frame_enter\n" ASM_END(name))

// Defines the exported function `name`, which goes on to another with its registers and stack untouched.
// choose() is given the frame, and returns that function.
#define FRAME_DISPATCH(name, choose)                                                                         \
    __asm__(ASM_EXPORTED_FUNCTION(name) "endbr64\nlea " #choose                                              \
                                        "(%rip), %r11\njmp frame_dispatch\n" ASM_END(name))

// Returns handler(a frame without arguments, datum).
long frame_call(frame_handler *handler, void *datum);

// Argument registers that the function does not use hold stale words.
static inline void frame_clear_arguments(struct call_frame *frame, int used) {
    for (int i = used; i < ARGUMENT_REGISTERS; i++) frame->arguments[i] = 0;
}

// Calls function(argument) on the stack below `top`. Unwinders find their way back.
void call_on_stack(uintptr_t top, void (*function)(void *), void *argument);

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
