#include "arch_call.h"
#include "machine_call_number.h"

#include <errno.h>
#include <string.h>

enum { SYSCALL_LENGTH = 2, RESUME_FLAG = 1 << 16 };
const bool call_loses_number = true;

// Making a call overwrites rcx, so marks go there. This is no address, and no number that a program is likely
// to have.
static const greg_t MARK_BASE = 0x6c65616b73777000;

static bool code_is(uintptr_t address, const char code[static 2]) {
    return memcmp((const void *)address, code, 2) == 0;
}

// The instruction leaves the address after it in rcx, and the flags in r11.
enum call_position call_position_of(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t after = (uintptr_t)registers[REG_RCX];
    uintptr_t pc = context_pc(context);
    if ((after != pc && after != pc + SYSCALL_LENGTH) ||
        (registers[REG_R11] ^ registers[REG_EFL]) & ~RESUME_FLAG ||
        !code_is(after - SYSCALL_LENGTH, "\x0f\x05"))
        return CALL_OUTSIDE;
    return after == pc ? CALL_RETURNED : CALL_REWOUND;
}

HIDDEN void sample_call(void);
extern HIDDEN const char sample_instruction[];
__asm__(ASM_FUNCTION(sample_call) "  mov $39, %eax\n" ASM_LABEL(
    sample_instruction) "  syscall; ret\n" ASM_END(sample_call));

bool calls_are_rewritten(void) {
    sample_call();
    return !code_is((uintptr_t)sample_instruction, "\x0f\x05");
}

long call_result(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RAX];
}

long call_number(const ucontext_t *context) {
    if (call_position_of(context) == CALL_REWOUND) return context->uc_mcontext.gregs[REG_RAX];
    return call_number_before(context_pc(context) - SYSCALL_LENGTH, context_sp(context));
}

void call_arguments(const ucontext_t *context, long arguments[ARGUMENT_REGISTERS]) {
    static const int order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) arguments[i] = context->uc_mcontext.gregs[order[i]];
}

bool call_is_at_cancellation_point(const ucontext_t *context) {
    return call_instruction_is_cancellable(context_pc(context) - SYSCALL_LENGTH);
}

void call_finish(ucontext_t *context, long result) {
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RCX] = 0;
}

void call_disown(ucontext_t *context) {
    if (call_position_of(context) == CALL_RETURNED) call_finish(context, call_result(context));
}

void call_forget(void) {
}

void call_rewind(ucontext_t *context, long number, long first_argument, enum call_mark mark) {
    (void)first_argument;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = registers[REG_RCX] - SYSCALL_LENGTH;
    registers[REG_RAX] = number;
    registers[REG_RCX] = MARK_BASE + mark;
}

enum call_mark call_mark_of(const ucontext_t *context) {
    uint64_t mark = (uint64_t)context->uc_mcontext.gregs[REG_RCX] - (uint64_t)MARK_BASE;
    return mark <= CALL_ENDED_BY_ANY_HANDLER && code_is(context_pc(context), "\x0f\x05")
               ? (enum call_mark)mark
               : CALL_UNMARKED;
}

void call_interrupt(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_RIP] += SYSCALL_LENGTH;
    call_finish(context, -EINTR);
}

// rt_sigprocmask(edi, rsi, NULL, 8)
#define CHANGE_MASK "  mov $14, %eax; xor %edx, %edx; mov $8, %r10d; syscall\n"

// The call is in rbx all the while that signals are let in.
// clang-format off
__asm__(ASM_FUNCTION(call_resume)
        "  push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
        "  mov %rdi, %rbx; mov $2, %edi; lea 56(%rbx), %rsi\n" CHANGE_MASK // SIG_SETMASK
        ASM_LABEL(resume_unmasked)
        "  mov (%rbx), %rax; mov 8(%rbx), %rdi; mov 16(%rbx), %rsi; mov 24(%rbx), %rdx\n"
        "  mov 32(%rbx), %r10; mov 40(%rbx), %r8; mov 48(%rbx), %r9; syscall\n"
        ASM_LABEL(resume_returned)
        "  mov %rax, 64(%rbx); xor %edi, %edi; lea 72(%rbx), %rsi\n" CHANGE_MASK // SIG_BLOCK
        ASM_LABEL(resume_masked)
        "  pop %rbx; .cfi_adjust_cfa_offset -8\n"
        "  ret\n"
        ASM_END(call_resume));
// clang-format on

struct resumed_call *call_resumed_by(const ucontext_t *context) {
    return (struct resumed_call *)context->uc_mcontext.gregs[REG_RBX];
}
