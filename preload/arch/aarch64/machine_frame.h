// For arch_frame.h alone.
#pragma once

enum { RED_ZONE_BYTES = 0 };

// The builtin takes any signature off the return address.
#define STACK_ORIGIN()                                                                                       \
    ((struct stack_origin){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),         \
                           *(uintptr_t *)__builtin_frame_address(0)})

struct call_frame {
    long arguments[ARGUMENT_REGISTERS + 1];
    uintptr_t padding;
    uintptr_t preserved[10];      // x19 to x28
    uintptr_t preserved_float[8]; // d8 to d15, into which compilers spill pointers too
    uintptr_t bp;
    uintptr_t return_address;
};

static inline long frame_seventh_argument(const struct call_frame *frame) {
    return frame->arguments[ARGUMENT_REGISTERS];
}

// A place that an indirect call may lead to: bti c, which older processors and assemblers do not know.
#define ASM_CALL_TARGET "hint 34\n"
#define ASM_ADDRESS(target, symbol)                                                                          \
    "adrp " #target ", " #symbol "; add " #target ", " #target ", :lo12:" #symbol "\n"

#define FRAME_ENTRY(name, handler, datum)                                                                    \
    __asm__(ASM_EXPORTED_FUNCTION(name) ASM_CALL_TARGET ASM_ADDRESS(x9, datum)                               \
                ASM_ADDRESS(x10, handler) "b frame_enter\n" ASM_END(name))

#define FRAME_DISPATCH(name, choose)                                                                         \
    __asm__(ASM_EXPORTED_FUNCTION(name)                                                                      \
                ASM_CALL_TARGET ASM_ADDRESS(x10, choose) "b frame_dispatch\n" ASM_END(name))

ALWAYS_INLINE void stack_wipe_below(void) {
    __asm__ volatile("sub x9, sp, %0; mov x10, sp\n"
                     "1: stp xzr, xzr, [x9], 16; cmp x9, x10; b.lo 1b"
                     :
                     : "i"(STACK_WIPE_BYTES)
                     : "x9", "x10", "cc", "memory");
}

static inline uintptr_t stack_pointer(void) {
    uintptr_t pointer;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}
