#include "arch_call.h"

#include "arch_glibc.h"
#include "machine_first_argument.h"

#include <errno.h>
#include <sys/syscall.h>

enum { SVC_LENGTH = 4, REGISTER_NUMBER = 8, REGISTER_CALL = 19, GENERAL_REGISTERS = 31 };
static const uint32_t SVC = 0xd4000001, LAST_MOVE_OF_CANCELLABLE = 0xaa0703e5; // svc 0; mov x5, x7

const bool call_loses_number = false;

// Making a call changes no register but its result's, so none can hold a mark. The thread remembers a hash of
// them all instead, with the mark in its low bits. CALL_UNMARKED there means that the call is finished.
static THREAD_LOCAL volatile uint64_t remembered;
enum { MARK_BITS = 3 };

static uint64_t hash_of(const ucontext_t *context) {
    uint64_t hash = context_pc(context) ^ context_sp(context) << 16;
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        hash = ((hash << 27 | hash >> 37) ^ context->uc_mcontext.regs[i]) * 0x9e3779b97f4a7c15U;
    return hash & ~(uint64_t)MARK_BITS;
}

// A task that was made by a raw clone may have no thread-local storage.
static void remember(const ucontext_t *context, enum call_mark mark) {
    if (thread_pointer()) remembered = hash_of(context) | mark;
}

static bool is_remembered(const ucontext_t *context) {
    return thread_pointer() && remembered && (remembered & ~(uint64_t)MARK_BITS) == hash_of(context);
}

bool calls_are_rewritten(void) {
    return false;
}

void call_forget(void) {
    remembered = 0;
}

// 0 if it cannot be read: code may be for executing only, and the page before it may not be there. The kernel
// copies a mask before it looks at the operation, which is none that it knows.
static uint32_t instruction_at(uintptr_t address) {

    const long probe[ARGUMENT_REGISTERS] = {-1, (long)ROUND_DOWN(address, sizeof(uint64_t)), 0,
                                            sizeof(uint64_t)};
    bool is_readable = address % SVC_LENGTH == 0 && address >= PAGE_BYTES_MIN &&
                       arch_syscall(SYS_rt_sigprocmask, probe) == -EINVAL;
    return is_readable ? *(const uint32_t *)address : 0;
}

enum call_position call_position_of(const ucontext_t *context) {
    uintptr_t pc = context_pc(context);
    if (is_remembered(context)) return CALL_OUTSIDE;
    if (instruction_at(pc) == SVC) return CALL_REWOUND;
    return instruction_at(pc - SVC_LENGTH) == SVC ? CALL_RETURNED : CALL_OUTSIDE;
}

long call_result(const ucontext_t *context) {
    return (long)context->uc_mcontext.regs[0];
}

long call_number(const ucontext_t *context) {
    return (int)context->uc_mcontext.regs[REGISTER_NUMBER];
}

void call_arguments(const ucontext_t *context, long arguments[ARGUMENT_REGISTERS]) {
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) arguments[i] = (long)context->uc_mcontext.regs[i];
    if (call_position_of(context) == CALL_RETURNED)
        arguments[0] = call_first_argument_before((const uint32_t *)(context_pc(context) - SVC_LENGTH),
                                                  context->uc_mcontext.regs, context_sp(context));
}

bool call_is_at_cancellation_point(const ucontext_t *context) {
    return instruction_at(context_pc(context) - 2UL * SVC_LENGTH) == LAST_MOVE_OF_CANCELLABLE;
}

void call_finish(ucontext_t *context, long result) {
    context->uc_mcontext.regs[0] = (uint64_t)result;
    remember(context, CALL_UNMARKED);
}

void call_disown(ucontext_t *context) {
    if (call_position_of(context) == CALL_RETURNED) remember(context, CALL_UNMARKED);
}

void call_rewind(ucontext_t *context, long number, long first_argument, enum call_mark mark) {
    (void)number;
    if (*(const uint32_t *)context_pc(context) != SVC) context->uc_mcontext.pc -= SVC_LENGTH;
    context->uc_mcontext.regs[0] = (uint64_t)first_argument;
    remember(context, mark);
}

enum call_mark call_mark_of(const ucontext_t *context) {
    return is_remembered(context) ? (enum call_mark)(remembered & MARK_BITS) : CALL_UNMARKED;
}

void call_interrupt(ucontext_t *context) {
    context->uc_mcontext.pc += SVC_LENGTH;
    call_finish(context, -EINTR);
}

// rt_sigprocmask(x0, x1, NULL, 8)
#define CHANGE_MASK "  mov x2, xzr; mov x3, 8; mov x8, #" ASM_TEXT(SYS_rt_sigprocmask) "; svc 0\n"

// The call is in x19 all the while that signals are let in.
// clang-format off
__asm__(ASM_FUNCTION(call_resume)
        "  stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
        "  mov x19, x0; mov x0, 2; add x1, x19, 56\n" CHANGE_MASK // SIG_SETMASK
        ASM_LABEL(resume_unmasked)
        "  ldp x8, x0, [x19]; ldp x1, x2, [x19, 16]; ldp x3, x4, [x19, 32]; ldr x5, [x19, 48]; svc 0\n"
        ASM_LABEL(resume_returned)
        "  str x0, [x19, 64]; mov x0, xzr; add x1, x19, 72\n" CHANGE_MASK // SIG_BLOCK
        ASM_LABEL(resume_masked)
        "  ldp x19, x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x19; .cfi_restore x30\n"
        "  ret\n"
        ASM_END(call_resume));
// clang-format on

struct resumed_call *call_resumed_by(const ucontext_t *context) {
    return (struct resumed_call *)context->uc_mcontext.regs[REGISTER_CALL];
}
