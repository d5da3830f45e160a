// For arch_frame.h alone.
#pragma once

enum { RED_ZONE_BYTES = 128 };

#define STACK_ORIGIN()                                                                                       \
    ((struct stack_origin){(uintptr_t)__builtin_return_address(0),                                           \
                           (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t),                    \
                           *(uintptr_t *)__builtin_frame_address(0)})

struct call_frame {
    long arguments[ARGUMENT_REGISTERS];
    uintptr_t padding;
    uintptr_t preserved[5];
    uintptr_t bp;
    uintptr_t return_address;
    long stack_argument;
};

static inline long frame_seventh_argument(const struct call_frame *frame) {
    return frame->stack_argument;
}

#define FRAME_ENTRY(name, handler, datum)                                                                    \
    __asm__(ASM_EXPORTED_FUNCTION(name) "endbr64\nlea " #datum "(%rip), %r10\nlea " #handler                 \
                                        "(%rip), %r11\njmp frame_enter\n" ASM_END(name))

#define FRAME_DISPATCH(name, choose)                                                                         \
    __asm__(ASM_EXPORTED_FUNCTION(name) "endbr64\nlea " #choose                                              \
                                        "(%rip), %r11\njmp frame_dispatch\n" ASM_END(name))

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
