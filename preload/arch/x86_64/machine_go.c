#include "arch_go.h"

#include <string.h>
#include <sys/syscall.h>

// mov 8(%rsp), %edi; mov $SYS_exit_group, %eax; syscall; ret
static const unsigned char EXIT_CODE[] = {0x8b, 0x7c, 0x24, 0x08, 0xb8, SYS_exit_group,
                                          0,    0,    0,    0x0f, 0x05, 0xc3};

struct range go_exit_code(void) {
    return (struct range){(uintptr_t)EXIT_CODE, (uintptr_t)EXIT_CODE + sizeof EXIT_CODE};
}

__attribute__((used)) static frame_handler *exit_handler;

HIDDEN void go_enter_exit(void);
__asm__(ASM_FUNCTION(go_enter_exit) //
        "  .cfi_undefined %rip\n"
        "  endbr64\n"
        "  mov 8(%rsp), %esi\n"
        "  and $-16, %rsp\n"
        "  mov exit_handler(%rip), %rdi\n"
        "  call frame_call\n"
        "  mov %eax, %edi; mov $" ASM_TEXT(SYS_exit_group) ", %eax; syscall\n" //
        ASM_END(go_enter_exit));

// movabs $go_enter_exit, %rax; jmp *%rax
void go_redirect_exit(uintptr_t function, frame_handler *handler) {
    struct __attribute__((packed)) {
        unsigned char load[2];
        void (*target)(void);
        unsigned char jump[2];
    } code = {{0x48, 0xb8}, go_enter_exit, {0xff, 0xe0}};
    _Static_assert(sizeof code <= sizeof EXIT_CODE, "the jump fits in the function");
    exit_handler = handler;
    memcpy((void *)function, &code, sizeof code);
}

// It is r14. A frame has the preserved registers from r15 down.
uintptr_t go_running_goroutine(const ucontext_t *context, const struct call_frame *frame) {
    return context ? (uintptr_t)context->uc_mcontext.gregs[REG_R14] : frame->preserved[1];
}
