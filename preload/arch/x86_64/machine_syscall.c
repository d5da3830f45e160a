#include "arch_syscall.h"

#include "arch_assembly.h"

// The kernel gives the child its parent's registers, so the function and its argument can travel in two
// that the call does not use.
__asm__(ASM_FUNCTION(arch_clone) //
        "  push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
        "  mov %r8, %rbx; mov %rcx, %r8; mov %rdx, %r10; xor %edx, %edx\n"
        "  mov $56, %eax; syscall\n"
        "  test %rax, %rax; jz 1f\n"
        "  pop %rbx; .cfi_adjust_cfa_offset -8; ret\n"
        "1: .cfi_undefined %rip\n"
        "  mov %r9, %rdi; call *%rbx\n"
        "  xor %edi, %edi; mov $60, %eax; syscall\n" //
        ASM_END(arch_clone));
