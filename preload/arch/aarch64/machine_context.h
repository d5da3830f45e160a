// For arch_context.h alone.
#pragma once

enum { SIGNAL_STACK_BYTES_MIN = 5120, REGISTER_BP = 29, REGISTER_LINK = 30 };

// The kernel's frame begins like this. More registers may follow.
struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

static inline uintptr_t context_pc(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

static inline uintptr_t context_sp(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

static inline uintptr_t context_bp(const ucontext_t *context) {
    return context->uc_mcontext.regs[REGISTER_BP];
}

static inline uintptr_t context_link(const ucontext_t *context) {
    return context->uc_mcontext.regs[REGISTER_LINK];
}

static inline struct stack_origin context_origin_slots(uintptr_t sp) {
    return (struct stack_origin){sp + offsetof(struct signal_frame, context.uc_mcontext.pc),
                                 sp + offsetof(struct signal_frame, context.uc_mcontext.sp),
                                 sp + offsetof(struct signal_frame, context.uc_mcontext.regs[REGISTER_BP])};
}

static inline uintptr_t context_link_slot(uintptr_t sp) {
    return sp + offsetof(struct signal_frame, context.uc_mcontext.regs[REGISTER_LINK]);
}

#define SIGNAL_ENTRY_INSTRUCTIONS(counter, amount)                                                           \
    ASM_CALL_TARGET                                                                                          \
    "adrp x9, :gottprel:" #counter "; ldr x9, [x9, :gottprel_lo12:" #counter "]\n"                           \
    "mrs x10, tpidr_el0; ldr w11, [x10, x9]; add w11, w11, " ASM_TEXT(amount) "; str w11, [x10, x9]\n"
#define SIGNAL_ENTRY_JUMP "b "
