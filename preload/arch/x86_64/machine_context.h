// For arch_context.h alone.
#pragma once

enum { SIGNAL_STACK_BYTES_MIN = 2048 };

static inline uintptr_t context_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t context_sp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t context_bp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RBP];
}

static inline struct stack_origin context_origin_slots(uintptr_t sp) {
    uintptr_t general = sp + offsetof(ucontext_t, uc_mcontext.gregs);
    return (struct stack_origin){general + REG_RIP * sizeof(greg_t), general + REG_RSP * sizeof(greg_t),
                                 general + REG_RBP * sizeof(greg_t)};
}

static inline uintptr_t context_link(const ucontext_t *context) {
    (void)context;
    return 0;
}

static inline uintptr_t context_link_slot(uintptr_t sp) {
    (void)sp;
    return 0;
}

#define SIGNAL_ENTRY_INSTRUCTIONS(counter, amount)                                                           \
    "endbr64\nmov " #counter "@gottpoff(%rip), %rax\naddl $" ASM_TEXT(amount) ", %fs:(%rax)\n"
#define SIGNAL_ENTRY_JUMP "jmp "
