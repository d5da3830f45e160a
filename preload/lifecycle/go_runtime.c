#include "lifecycle/go_runtime.h"

#include "arch_go.h"
#include "libc/image.h"
#include "lifecycle/ending.h"
#include "os/syscall.h"
#include "process/process.h"
#include "stacks/stacks.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { GO_BUILD_ID_NOTE = 4, FUNCTION_ALIGNMENT = 16 };

struct exit {
    const struct call_frame *frame;
    int status;
};

static void check(void *argument) {
    struct exit *exit = argument;
    exit->status = ending_now(exit->frame, exit->status);
}

// A goroutine's stack has room for a few words only. A second thread that exits waits for the first.
static long check_at_exit(struct call_frame *frame, void *status) {
    static _Alignas(16) char stack[64 << 10];
    static _Atomic bool is_taken;
    while (atomic_exchange(&is_taken, true)) continue;
    struct exit exit = {frame, (int)(intptr_t)status};
    call_on_stack((uintptr_t)stack + sizeof stack, check, &exit);
    return exit.status;
}

// Empty if it is not there.
static struct range find_exit(struct range code) {
    struct range wanted = go_exit_code();
    size_t size = range_length(wanted);
    for (uintptr_t at = ROUND_UP(code.start, FUNCTION_ALIGNMENT); at + size <= code.end;
         at += FUNCTION_ALIGNMENT)
        if (memcmp((const void *)at, (const void *)wanted.start, size) == 0)
            return (struct range){at, at + size};
    return (struct range){0};
}

void go_runtime_start(void) {
    struct image program;
    uintptr_t entry = getauxval(AT_ENTRY);
    if (!image_find(entry, &program) || range_is_empty(image_note(&program, "Go", GO_BUILD_ID_NOTE))) return;
    struct range code = image_segment_at(&program, entry);
    process.is_go = true;
    stacks_follow_frame_pointers(code);
    struct range function = find_exit(code);
    uintptr_t page = ROUND_DOWN(function.start, PAGE_BYTES);
    int protection = image_protection_at(&program, entry);
    if (!page || SYSCALL(mprotect, page, function.end - page, protection | PROT_WRITE) != 0) return;
    go_redirect_exit(function.start, check_at_exit);
    SYSCALL(mprotect, page, function.end - page, protection);
}
