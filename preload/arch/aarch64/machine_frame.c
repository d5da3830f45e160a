#include "arch_frame.h"

_Static_assert(sizeof(struct call_frame) == 224, "the assembly below has this layout");

// Pushes a struct call_frame, and calls the handler in x10 with that and the datum in x9.
#define CALL_WITH_FRAME                                                                                      \
    "  stp x0, x1, [sp, -224]!; .cfi_def_cfa_offset 224\n"                                                   \
    "  stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; stp x6, xzr, [sp, 48]\n"                                  \
    "  stp x19, x20, [sp, 64]; stp x21, x22, [sp, 80]; stp x23, x24, [sp, 96]\n"                             \
    "  stp x25, x26, [sp, 112]; stp x27, x28, [sp, 128]\n"                                                   \
    "  stp d8, d9, [sp, 144]; stp d10, d11, [sp, 160]; stp d12, d13, [sp, 176]; stp d14, d15, [sp, 192]\n"   \
    "  stp x29, x30, [sp, 208]; .cfi_offset x29, -16; .cfi_offset x30, -8\n"                                 \
    "  add x29, sp, 208; mov x0, sp; mov x1, x9; blr x10\n"

#define POP_FRAME                                                                                            \
    "  ldp x29, x30, [sp, 208]; .cfi_restore x29; .cfi_restore x30\n"                                        \
    "  add sp, sp, 224; .cfi_def_cfa_offset 0\n"

__asm__(ASM_FUNCTION(frame_call) //
        "  mov x10, x0; mov x9, x1\n"
        "  .irp r, x0, x1, x2, x3, x4, x5, x6\n"
        "    mov \\r, xzr\n"
        "  .endr\n"
        "  b frame_enter\n" //
        ASM_END(frame_call));

__asm__(ASM_FUNCTION(frame_enter) CALL_WITH_FRAME POP_FRAME "  ret\n" ASM_END(frame_enter));

// Through x16, the branch may lead wherever a call could.
__asm__(ASM_FUNCTION(frame_dispatch) CALL_WITH_FRAME //
        "  mov x16, x0\n"
        "  ldp x0, x1, [sp]; ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]; ldr x6, [sp, 48]\n" POP_FRAME //
        "  br x16\n"                                                                                   //
        ASM_END(frame_dispatch));

__asm__(ASM_FUNCTION(call_on_stack) //
        "  stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
        "  mov x29, sp; .cfi_def_cfa_register x29\n"
        "  and sp, x0, -16; mov x0, x2; blr x1\n"
        "  mov sp, x29; .cfi_def_cfa_register sp\n"
        "  ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30\n"
        "  ret\n" //
        ASM_END(call_on_stack));
