// The registers and the stack as a caller left them, and the one way to switch stacks.
#pragma once

#include "arch_assembly.h"
#include "arch_syscall.h"
#include "prelude/compiler.h"

#include <stddef.h>
#include <stdint.h>

// The registers of a frame that is making a call: all that a walk of the stack needs.
struct stack_origin {
    uintptr_t pc; // the return address
    uintptr_t sp; // as it will be after the return
    uintptr_t bp; // the frame pointer
};

enum { STACK_WIPE_BYTES = 512 };

// It defines:
//
//   RED_ZONE_BYTES      How much a function may use below its stack pointer.
//   STACK_ORIGIN()      The caller of the function that this is written in.
//   struct call_frame   What a call pushes on its way through FRAME_ENTRY or frame_call(). From its address
//   upwards,
//                       the stack holds everything that the caller can still use.
//   FRAME_ENTRY(name, handler, datum)
//                       The exported function `name`, which returns handler(its frame, &datum). Both must be
//                       `used`.
//   FRAME_DISPATCH(name, choose)
//                       The exported function `name`, which goes on to another with its registers and stack
//                       untouched. choose() is given the frame, and returns that function.
#include "machine_frame.h"

static inline struct stack_origin frame_origin(const struct call_frame *frame) {
    return (struct stack_origin){frame->return_address, (uintptr_t)(&frame->return_address + 1), frame->bp};
}

// Where the frame of a call from this stack pointer lies.
static inline const struct call_frame *frame_below(uintptr_t sp) {
    return (const struct call_frame *)(sp - offsetof(struct call_frame, return_address) - sizeof sp);
}

typedef long frame_handler(struct call_frame *frame, void *datum);

// Returns handler(a frame without arguments, datum).
long frame_call(frame_handler *handler, void *datum);

// Argument registers that the function does not use hold stale words.
static inline void frame_clear_arguments(struct call_frame *frame, int used) {
    for (int i = used; i < (int)COUNT_OF(frame->arguments); i++) frame->arguments[i] = 0;
}

static inline long frame_seventh_argument(const struct call_frame *frame);

// Calls function(argument) on the stack below `top`. Unwinders find their way back.
void call_on_stack(uintptr_t top, void (*function)(void *), void *argument);

// Zeroes dead stack that the caller's next calls would overlay. The caller makes calls, so has no red zone.
ALWAYS_INLINE void stack_wipe_below(void);

static inline uintptr_t stack_pointer(void);
