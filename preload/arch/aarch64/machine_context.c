#include "arch_context.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

// The vector registers come in a list of records, which ends with one of size 0. If they do not fit in the
// context, as the longest of SVE do not, one record points to the rest of the list, which lies right after
// that end.
struct record {
    uint32_t magic, size;
};

struct extra_record {
    struct record head;
    uint64_t start;
    uint32_t size;
};

enum { EXTRA_RECORD = 0x45585401, FRAME_RECORD_BYTES = 16, STACK_ALIGNMENT = 16 };

static const struct record *first_record(const ucontext_t *context) {
    return (const struct record *)context->uc_mcontext.__reserved;
}

static const struct record *next_record(const struct record *record) {
    if (record->magic == EXTRA_RECORD)
        return (const struct record *)((const struct extra_record *)record)->start;
    return (const struct record *)((uintptr_t)record + record->size);
}

static const struct extra_record *find_extra(const ucontext_t *context) {
    for (const struct record *record = first_record(context); record->size; record = next_record(record))
        if (record->magic == EXTRA_RECORD) return (const struct extra_record *)record;
    return NULL;
}

// Compilers spill pointers into any register that there is, so no record is left out.
void context_each_register_range(const ucontext_t *context, void (*visit)(struct range range, void *argument),
                                 void *argument) {
    visit((struct range){(uintptr_t)context->uc_mcontext.regs, (uintptr_t)&context->uc_mcontext.pc},
          argument);
    for (const struct record *record = first_record(context); record->size; record = next_record(record))
        if (record->magic != EXTRA_RECORD)
            visit((struct range){(uintptr_t)(record + 1), (uintptr_t)record + record->size}, argument);
}

static const struct signal_frame *frame_of(const ucontext_t *context) {
    return (const struct signal_frame *)((uintptr_t)context - offsetof(struct signal_frame, context));
}

static size_t frame_bytes(const ucontext_t *context) {
    const struct extra_record *extra = find_extra(context);
    size_t bytes = extra ? extra->start + extra->size - (uintptr_t)frame_of(context) : 0;
    return ROUND_UP(MAX(bytes, sizeof(struct signal_frame)), STACK_ALIGNMENT);
}

// Above the frame lies a copy of the interrupted frame pointer and link register, for those who follow the
// first.
uintptr_t signal_frame_start(const ucontext_t *context, uintptr_t top) {
    return ROUND_DOWN(top, STACK_ALIGNMENT) - FRAME_RECORD_BYTES - frame_bytes(context);
}

HIDDEN _Noreturn void signal_frame_enter(int signal, siginfo_t *info, void *context, signal_handler *handler,
                                         uintptr_t *frame_record);
__asm__(ASM_FUNCTION(signal_frame_enter)                                                              //
        "  mov sp, x1; mov x29, x4; mov x16, x3\n" ASM_ADDRESS(x30, signal_frame_return) "  br x16\n" //
        ASM_END(signal_frame_enter));

void signal_frame_move(const siginfo_t *info, const ucontext_t *context, uintptr_t top,
                       signal_handler *handler) {
    size_t bytes = frame_bytes(context);
    const struct extra_record *extra = find_extra(context);
    struct signal_frame *frame = memcpy((void *)signal_frame_start(context, top), frame_of(context), bytes);
    uintptr_t distance = (uintptr_t)frame - (uintptr_t)frame_of(context);
    if (extra) ((struct extra_record *)((uintptr_t)extra + distance))->start += distance;
    frame->info = *info;
    uintptr_t *frame_record = (uintptr_t *)((uintptr_t)frame + bytes);
    frame_record[0] = context_bp(context);
    frame_record[1] = context_link(context);
    signal_frame_enter(info->si_signo, &frame->info, &frame->context, handler, frame_record);
}

// Unwinders know a signal frame by these very instructions, as long as no unwind entry covers them or the one
// before.
__asm__(".pushsection .text\n.balign 4\nnop\n" ASM_LABEL(signal_frame_return) //
        "mov x8, #" ASM_TEXT(SYS_rt_sigreturn) "; svc 0\n.popsection");

// The register that has the rights, POR_EL0, by the number that any assembler knows.
#define RIGHTS_REGISTER "S3_3_C10_C2_4"

static bool has_protection_keys(void) {
    return getauxval(AT_HWCAP2) >> 63; // HWCAP2_POE
}

uint64_t protection_keys_open(void) {
    uint64_t rights = 0;
    if (has_protection_keys()) __asm__ volatile("mrs %0, " RIGHTS_REGISTER : "=r"(rights));
    protection_keys_restore(0x7777777777777777U);
    return rights;
}

void protection_keys_restore(uint64_t rights) {
    if (has_protection_keys())
        __asm__ volatile("msr " RIGHTS_REGISTER ", %0; isb" : : "r"(rights) : "memory");
}
