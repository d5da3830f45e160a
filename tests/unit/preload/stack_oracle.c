#include "stack_oracle.h"

#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static __thread struct stack_cache *cache;
static unsigned depth = 64;
static _Atomic unsigned mismatches;

void oracle_adopt(bool bounded) {
    void *low = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (bounded && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    if (!cache) cache = stack_cache_create();
    stack_cache_adopt(cache, (uintptr_t)low, (uintptr_t)low + size);
}

void oracle_set_depth(unsigned frames) {
    depth = frames;
    stacks_configure(frames, false);
}

NOINLINE stack_id oracle_capture(enum leaks_allocator allocator) {
    struct stack_origin origin = STACK_ORIGIN();
    stack_id id = stack_capture(cache, allocator, origin.pc, origin.sp, origin.bp);
    KEEP_FRAME();
    return id;
}

struct comparison {
    struct stack_description captured;
    unsigned seen; // frames, the first of which is oracle_check()
    bool differs;
};

static _Unwind_Reason_Code compare_frame(struct _Unwind_Context *context, void *argument) {
    struct comparison *comparison = argument;
    int interrupted = 0;
    uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
    if (!pc || comparison->seen > depth + 1) return _URC_END_OF_STACK;
    unsigned frame = comparison->seen++ - 1;
    leaks_address expected;
    if (frame < comparison->captured.frame_count)
        comparison->differs |= !stack_module_locate(pc - !interrupted, &expected) ||
                               expected != comparison->captured.frames[frame];
    return _URC_NO_REASON;
}

NOINLINE stack_id oracle_check(enum leaks_allocator allocator) {
    struct stack_origin origin = STACK_ORIGIN();
    stack_id id = stack_capture(cache, allocator, origin.pc, origin.sp, origin.bp);
    struct comparison comparison;
    comparison.seen = 0;
    comparison.differs = false;
    stack_describe(id, &comparison.captured);
    _Unwind_Backtrace(compare_frame, &comparison);
    unsigned frames = comparison.seen - 1;
    mismatches += comparison.differs || comparison.captured.frame_count != MIN(frames, depth) ||
                  comparison.captured.truncated != (frames > depth) ||
                  comparison.captured.allocator != allocator;
    return id;
}

unsigned oracle_take_mismatches(void) {
    unsigned count = mismatches;
    mismatches = 0;
    return count;
}

uint64_t oracle_fingerprint(stack_id id) {
    struct stack_description description;
    stack_describe(id, &description);
    return leaks_checksum(description.allocator, description.frames,
                          description.frame_count * sizeof(leaks_address));
}

uint64_t oracle_seed(void) {
    const char *text = getenv("LEAKSWEEP_SEED");
    uint64_t seed = text ? strtoull(text, NULL, 0) : 1;
    printf("seed %lu\n", seed);
    return seed;
}

uint64_t oracle_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

// ---- Frames of many kinds. None clears its locals, so return addresses of earlier calls linger in them.
// ----

typedef void frame(uint64_t path, unsigned levels, void (*leaf)(void));

#define FIXED_FRAME(name, bytes)                                                                             \
    static NOINLINE void name(uint64_t path, unsigned levels, void (*leaf)(void)) {                          \
        char locals[bytes];                                                                                  \
        USE(locals);                                                                                         \
        oracle_descend(path, levels, leaf);                                                                  \
        USE(__func__);                                                                                       \
    }
FIXED_FRAME(small_frame, 16)
FIXED_FRAME(twin_frame, 16)
FIXED_FRAME(large_frame, 5000)

static NOINLINE void alloca_frame(uint64_t path, unsigned levels, void (*leaf)(void)) {
    USE(alloca(16 + path % 5 * 16));
    oracle_descend(path, levels, leaf);
    KEEP_FRAME();
}

// gcc finds the caller of such a frame through a pointer that it stores there.
static NOINLINE void realigned_frame(uint64_t path, unsigned levels, void (*leaf)(void)) {
    _Alignas(128) char wide[128];
    USE(wide);
    USE(alloca(16 + path % 3 * 16));
    oracle_descend(path, levels, leaf);
    KEEP_FRAME();
}

frame frame_pointer_frame, data_in_bp_frame, unusual_frame;
#ifdef __aarch64__
__asm__(".pushsection .text\n"
        // Its return address lies at the bottom, as gcc puts it.
        "frame_pointer_frame: .cfi_startproc\n"
        "stp x29, x30, [sp, -48]!; .cfi_def_cfa_offset 48; .cfi_offset x29, -48; .cfi_offset x30, -40\n"
        "mov x29, sp; .cfi_def_cfa_register x29\n"
        "bl oracle_descend\n"
        "ldp x29, x30, [sp], 48; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
        "ret; .cfi_endproc\n"

        "data_in_bp_frame: .cfi_startproc\n"
        "sub sp, sp, 32; .cfi_def_cfa_offset 32\n"
        "stp x29, x30, [sp, 16]; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
        "and x29, x0, 3\n"
        "bl oracle_descend\n"
        "ldp x29, x30, [sp, 16]; .cfi_restore x29; .cfi_restore x30\n"
        "add sp, sp, 32; .cfi_def_cfa_offset 0\n"
        "ret; .cfi_endproc\n"

        // No rule has the frame pointer above the return address.
        "unusual_frame: .cfi_startproc\n"
        "stp x30, x29, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; .cfi_offset x29, -8\n"
        "bl oracle_descend\n"
        "ldp x30, x29, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30\n"
        "ret; .cfi_endproc\n"
        ".popsection");
#else
__asm__(".pushsection .text\n"
        "frame_pointer_frame: .cfi_startproc\n"
        "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "call oracle_descend\n"
        "pop %rbp; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc\n"

        "data_in_bp_frame: .cfi_startproc\n"
        "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
        "mov %rdi, %rbp\n"
        "call oracle_descend\n"
        "pop %rbp; .cfi_adjust_cfa_offset -8\n"
        "ret; .cfi_endproc\n"

        // Like the loader's lazy binding, which finds its caller through rbx. Its callee saves that.
        "unusual_frame: .cfi_startproc\n"
        "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbx, 0\n"
        "mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
        "and $-64, %rsp\n"
        "call save_rbx\n"
        "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc\n"

        "save_rbx: .cfi_startproc\n"
        "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbx, 0\n"
        "call oracle_descend\n"
        "pop %rbx; .cfi_adjust_cfa_offset -8\n"
        "ret; .cfi_endproc\n"
        ".popsection");
#endif

// NOLINTNEXTLINE(misc-no-recursion)
NOINLINE void oracle_descend(uint64_t path, unsigned levels, void (*leaf)(void)) {
    static frame *const kinds[8] = {small_frame,  twin_frame,      large_frame,         small_frame,
                                    alloca_frame, realigned_frame, frame_pointer_frame, data_in_bp_frame};
    if (!levels)
        leaf();
    else
        (path % 256 == 255 ? unusual_frame : kinds[path % 8])(path >> 3 | path << 61, levels - 1, leaf);
    KEEP_FRAME();
}
