#include "arch_context.h"
#include "machine_features.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <string.h>

// The XSAVE area begins with the x87 and SSE registers. The kernel marks it if more follows, and then a
// header has the set of components that are in use.
enum {
    LEGACY_START = 32,
    LEGACY_END = 416,
    LEGACY_BYTES = 512,
    MAGIC_OFFSET = 464,
    IN_USE_OFFSET = LEGACY_BYTES,
    LEGACY_COMPONENTS = 3,
    XSAVE_ALIGNMENT = 64,
    XSAVE_LEAF = 0xd,
};

// The kernel's ucontext ends after the first word of the mask, and the siginfo follows it.
enum { CONTEXT_BYTES = offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t) };
struct signal_frame {
    void (*return_address)(void);
    char context[CONTEXT_BYTES];
    siginfo_t info;
};

static const struct _fpx_sw_bytes *extension_of(const ucontext_t *context) {
    const struct _fpx_sw_bytes *extension =
        (const struct _fpx_sw_bytes *)((uintptr_t)context->uc_mcontext.fpregs + MAGIC_OFFSET);
    return context->uc_mcontext.fpregs && extension->magic1 == FP_XSTATE_MAGIC1 ? extension : NULL;
}

// CPUID is slow under a hypervisor, so its answers are kept.
static struct range component_offsets(unsigned number) {
    static _Atomic uint64_t known[64];
    if (!known[number]) {
        unsigned size, offset, unused[2];
        __cpuid_count(XSAVE_LEAF, number, size, offset, unused[0], unused[1]);
        known[number] = (uint64_t)offset << 32 | (offset + size);
    }
    return (struct range){known[number] >> 32, (uint32_t)known[number]};
}

// Compilers spill pointers into any register that there is, so no component is left out.
void context_each_register_range(const ucontext_t *context, void (*visit)(struct range range, void *argument),
                                 void *argument) {
    const greg_t *general = context->uc_mcontext.gregs;
    uintptr_t area = (uintptr_t)context->uc_mcontext.fpregs;
    visit((struct range){(uintptr_t)general, (uintptr_t)&general[REG_RIP]}, argument);
    if (area) visit((struct range){area + LEGACY_START, area + LEGACY_END}, argument);
    if (!extension_of(context)) return;
    uint64_t in_use = *(const uint64_t *)(area + IN_USE_OFFSET) & ~(uint64_t)LEGACY_COMPONENTS;
    for (; in_use; in_use &= in_use - 1) {
        struct range offsets = component_offsets((unsigned)__builtin_ctzl(in_use));
        visit((struct range){area + offsets.start, area + offsets.end}, argument);
    }
}

static size_t area_bytes(const ucontext_t *context) {
    const struct _fpx_sw_bytes *extension = extension_of(context);
    if (extension) return extension->extended_size;
    return context->uc_mcontext.fpregs ? LEGACY_BYTES : 0;
}

static uintptr_t area_start(const ucontext_t *context, uintptr_t top) {
    return ROUND_DOWN(top - area_bytes(context), XSAVE_ALIGNMENT);
}

// A function is entered with its return address just below a multiple of 16.
uintptr_t signal_frame_start(const ucontext_t *context, uintptr_t top) {
    return ROUND_DOWN(area_start(context, top) - sizeof(struct signal_frame), 16) - sizeof(uintptr_t);
}

HIDDEN _Noreturn void signal_frame_enter(int signal, siginfo_t *info, void *context, signal_handler *handler);
__asm__(ASM_FUNCTION(signal_frame_enter) "  lea -8(%rdx), %rsp; jmp *%rcx\n" ASM_END(signal_frame_enter));

void signal_frame_move(const siginfo_t *info, const ucontext_t *context, uintptr_t top,
                       signal_handler *handler) {
    struct signal_frame *frame = (struct signal_frame *)signal_frame_start(context, top);
    memcpy(frame, (const char *)context - offsetof(struct signal_frame, context),
           offsetof(struct signal_frame, info));
    frame->info = *info;
    ucontext_t *moved = (ucontext_t *)frame->context;
    if (context->uc_mcontext.fpregs)
        moved->uc_mcontext.fpregs =
            memcpy((void *)area_start(context, top), context->uc_mcontext.fpregs, area_bytes(context));
    signal_frame_enter(info->si_signo, &frame->info, moved, handler);
}

// Unwinders know a signal frame by these very instructions, as long as no unwind entry covers them or the
// byte before.
__asm__(".pushsection .text\nnop\n" ASM_LABEL(signal_frame_return) "movq $15, %rax; syscall\n.popsection");

uint64_t protection_keys_open(void) {
    uint32_t rights = 0;
    if (machine_has(FEATURE_PROTECTION_KEYS)) __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    protection_keys_restore(0);
    return rights;
}

void protection_keys_restore(uint64_t rights) {
    if (machine_has(FEATURE_PROTECTION_KEYS))
        __asm__ volatile("wrpkru" : : "a"((uint32_t)rights), "c"(0), "d"(0) : "memory");
}
