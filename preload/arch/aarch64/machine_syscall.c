#include "arch_syscall.h"

#include "arch_assembly.h"

#include <sys/syscall.h>

// The kernel gives the child its parent's registers, so the function and its argument can travel in two that
// the call does not use.
__asm__(ASM_FUNCTION(arch_clone) //
        "  mov x9, x4; mov x10, x5; mov x4, x2; mov x2, xzr\n"
        "  mov x8, #" ASM_TEXT(SYS_clone) "; svc 0\n"
                                          "  cbz x0, 1f\n"
                                          "  ret\n"
                                          "1: .cfi_undefined x30\n"
                                          "  mov x29, xzr; mov x0, x10; blr x9\n"
                                          "  mov x0, xzr; mov x8, #" ASM_TEXT(SYS_exit) "; svc 0\n" //
        ASM_END(arch_clone));
