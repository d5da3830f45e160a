#include "arch_frame.h"

// Pushes a struct call_frame, and calls the handler in r11 with that and the datum in r10.
#define CALL_WITH_FRAME                                                                                      \
    "  .irp r, rbp, rbx, r12, r13, r14, r15\n"                                                               \
    "    push %\\r; .cfi_adjust_cfa_offset 8\n"                                                              \
    "  .endr\n"                                                                                              \
    "  push $0; .cfi_adjust_cfa_offset 8\n"                                                                  \
    "  .irp r, r9, r8, rcx, rdx, rsi, rdi\n"                                                                 \
    "    push %\\r; .cfi_adjust_cfa_offset 8\n"                                                              \
    "  .endr\n"                                                                                              \
    "  mov %rsp, %rdi; mov %r10, %rsi; call *%r11\n"

__asm__(ASM_FUNCTION(frame_call) //
        "  mov %rdi, %r11; mov %rsi, %r10\n"
        "  .irp r, edi, esi, edx, ecx, r8d, r9d\n"
        "    xor %\\r, %\\r\n"
        "  .endr\n"
        "  jmp frame_enter\n" //
        ASM_END(frame_call));

__asm__(ASM_FUNCTION(frame_enter) CALL_WITH_FRAME //
        "  add $104, %rsp; .cfi_adjust_cfa_offset -104\n"
        "  ret\n" //
        ASM_END(frame_enter));

__asm__(ASM_FUNCTION(frame_dispatch) CALL_WITH_FRAME //
        "  .irp r, rdi, rsi, rdx, rcx, r8, r9\n"
        "    pop %\\r; .cfi_adjust_cfa_offset -8\n"
        "  .endr\n"
        "  add $56, %rsp; .cfi_adjust_cfa_offset -56\n"
        "  jmp *%rax\n" //
        ASM_END(frame_dispatch));

__asm__(ASM_FUNCTION(call_on_stack) //
        "  push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  and $-16, %rdi; mov %rdi, %rsp; mov %rdx, %rdi; call *%rsi\n"
        "  leave; .cfi_def_cfa %rsp, 8; .cfi_restore %rbp\n"
        "  ret\n" //
        ASM_END(call_on_stack));
