#include "os/registers.h"

#include "os/compiler.h"

#include <cpuid.h>
#include <signal.h>
#include <sys/platform/x86.h>

// frame_enter and frame_dispatch take the handler in r11 and its datum in r10.
__asm__(".pushsection .text\n"
        ".macro define name\n"
        "  .globl \\name; .hidden \\name; .type \\name, @function\n"
        "  \\name: .cfi_startproc\n"
        ".endm\n"
        ".macro call_with_frame\n"
        "  .irp r, rbp, rbx, r12, r13, r14, r15\n"
        "    push %\\r; .cfi_adjust_cfa_offset 8\n"
        "  .endr\n"
        "  push $0; .cfi_adjust_cfa_offset 8\n"
        "  .irp r, r9, r8, rcx, rdx, rsi, rdi\n"
        "    push %\\r; .cfi_adjust_cfa_offset 8\n"
        "  .endr\n"
        "  mov %rsp, %rdi; mov %r10, %rsi; call *%r11\n"
        ".endm\n"

        "define frame_call\n"
        "  mov %rdi, %r11; mov %rsi, %r10\n"
        "  .irp r, edi, esi, edx, ecx, r8d, r9d\n"
        "    xor %\\r, %\\r\n"
        "  .endr\n"
        "  jmp frame_enter\n"
        ".cfi_endproc\n"

        "define frame_enter\n"
        "  call_with_frame\n"
        "  add $104, %rsp; .cfi_adjust_cfa_offset -104\n"
        "  ret\n"
        ".cfi_endproc\n"

        "define frame_dispatch\n"
        "  call_with_frame\n"
        "  .irp r, rdi, rsi, rdx, rcx, r8, r9\n"
        "    pop %\\r; .cfi_adjust_cfa_offset -8\n"
        "  .endr\n"
        "  add $56, %rsp; .cfi_adjust_cfa_offset -56\n"
        "  jmp *%rax\n"
        ".cfi_endproc\n"

        "define call_on_stack\n"
        "  push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  mov %rdi, %rsp; mov %rdx, %rdi; call *%rsi\n"
        "  leave; .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        ".cfi_endproc\n"
        ".popsection");

// The XSAVE area: x87 and SSE registers, a mark that more follows, and the set of components in use.
enum { LEGACY_START = 32, LEGACY_END = 416, MAGIC_OFFSET = 464, IN_USE_OFFSET = 512, XSAVE_LEAF = 0xd };

int context_register_ranges(const ucontext_t *context, struct range ranges[CONTEXT_RANGES_MAX]) {
    // The upper halves of ymm0-15 and zmm0-15, zmm16-31, and r16-31. CPUID is slow under a hypervisor.
    static struct {
        unsigned number, offset, size;
    } components[] = {{.number = 2}, {.number = 6}, {.number = 7}, {.number = 19}};

    const greg_t *general = context->uc_mcontext.gregs;
    uintptr_t area = (uintptr_t)context->uc_mcontext.fpregs;
    int count = 0;
    ranges[count++] = (struct range){(uintptr_t)general, (uintptr_t)&general[REG_RIP]};
    if (!area) return count;
    ranges[count++] = (struct range){area + LEGACY_START, area + LEGACY_END};
    if (*(const uint32_t *)(area + MAGIC_OFFSET) != FP_XSTATE_MAGIC1) return count;
    uint64_t in_use = *(const uint64_t *)(area + IN_USE_OFFSET);
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        if (!(in_use >> components[i].number & 1)) continue;
        unsigned unused[2];
        if (!components[i].size)
            __cpuid_count(XSAVE_LEAF, components[i].number, components[i].size, components[i].offset,
                          unused[0], unused[1]);
        uintptr_t start = area + components[i].offset;
        ranges[count++] = (struct range){start, start + components[i].size};
    }
    return count;
}

uint32_t protection_keys_open(void) {
    uint32_t rights = 0;
    if (CPU_FEATURE_PRESENT(OSPKE)) __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    protection_keys_restore(0);
    return rights;
}

void protection_keys_restore(uint32_t rights) {
    if (CPU_FEATURE_PRESENT(OSPKE)) __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}
