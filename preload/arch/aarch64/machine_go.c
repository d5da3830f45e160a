#include "arch_go.h"

#include <string.h>
#include <sys/syscall.h>

// ldrsw x0, [sp, 8]; mov x8, SYS_exit_group; svc 0; ret
static const uint32_t EXIT_CODE[] = {0xb9800be0, 0xd2800008 | SYS_exit_group << 5, 0xd4000001, 0xd65f03c0};
enum { FIRST_PRESERVED = 19, GOROUTINE = 28 };

struct range go_exit_code(void) {
    return (struct range){(uintptr_t)EXIT_CODE, (uintptr_t)EXIT_CODE + sizeof EXIT_CODE};
}

__attribute__((used)) static frame_handler *exit_handler;

HIDDEN void go_enter_exit(void);
__asm__(ASM_FUNCTION(go_enter_exit)              //
        "  .cfi_undefined x30\n" ASM_CALL_TARGET //
        "  ldrsw x1, [sp, 8]\n"
        "  adrp x0, exit_handler; ldr x0, [x0, :lo12:exit_handler]\n"
        "  bl frame_call\n"
        "  mov x8, #" ASM_TEXT(SYS_exit_group) "; svc 0\n" //
        ASM_END(go_enter_exit));

// ldr x16, target; br x16
void go_redirect_exit(uintptr_t function, frame_handler *handler) {
    struct {
        uint32_t instructions[2];
        void (*target)(void);
    } code = {{0x58000050, 0xd61f0200}, go_enter_exit};
    _Static_assert(sizeof code <= sizeof EXIT_CODE, "the jump fits in the function");
    exit_handler = handler;
    memcpy((void *)function, &code, sizeof code);
    __builtin___clear_cache((char *)function, (char *)function + sizeof code);
}

uintptr_t go_running_goroutine(const ucontext_t *context, const struct call_frame *frame) {
    return context ? context->uc_mcontext.regs[GOROUTINE] : frame->preserved[GOROUTINE - FIRST_PRESERVED];
}
