#include "reclaim/spill_swap.h"

#include "heap/pages.h"
#include "os/fault.h"
#include "os/syscall.h"
#include "procfs/mappings.h"
#include "procfs/self.h"
#include "safepoint/system_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

struct call_check {
    const struct task_call *call;
    struct range slice;
    bool reaches;
};

static void check_pointer(struct call_check *check, const void *pointer) {
    struct block block;
    if (!block_find((uintptr_t)pointer, &block)) return;
    struct range bytes = {block.start, block.start + block_size(&block, block_word(&block)) + 1};
    check->reaches |= ranges_overlap(bytes, check->slice);
}

static void check_parts(struct call_check *check, const struct iovec *parts, size_t count) {
    check_pointer(check, parts);
    for (size_t i = 0; i < MIN(count, UIO_MAXIOV); i++) check_pointer(check, parts[i].iov_base);
}

static void check_call(void *argument) {
    struct call_check *check = argument;
    const long *arguments = check->call->arguments;
    struct system_call kind = system_call_describe(check->call->number, arguments);
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) check_pointer(check, (const void *)arguments[i]);
    if (kind.data == DATA_VECTOR)
        check_parts(check, (const struct iovec *)arguments[1], (unsigned)arguments[2]);
    size_t messages =
        kind.data == DATA_MESSAGES ? MIN((unsigned)arguments[2], UIO_MAXIOV) : kind.data == DATA_MESSAGE;
    for (size_t i = 0; i < messages; i++) {
        const struct msghdr *message = &((const struct mmsghdr *)arguments[1])[i].msg_hdr;
        check_pointer(check, message->msg_name);
        check_pointer(check, message->msg_control);
        check_parts(check, message->msg_iov, message->msg_iovlen);
    }
}

// A store between comparing and remapping would be lost. The kernel goes on working for a parked thread, and
// may begin a signal on any thread's stack.
static bool may_be_written_now(const struct world *world, struct range slice) {
    bool reaches = false;
    fault_guard_begin();
    VECTOR_EACH (thread, &world->threads) {
        struct call_check check = {&thread->call, slice, false};
        check_pointer(&check, thread->caller.frame);
        check_pointer(&check, thread->caller.context);
        check_pointer(&check, (const void *)thread->control);
        if (thread->progress == STOP_PARKED && !fault_try(check_call, &check)) check.reaches = true;
        reaches |= check.reaches;
    }
    fault_guard_end();
    return reaches;
}

static bool is_plain_memory(const struct mappings *mappings, struct range slice) {
    for (uintptr_t at = slice.start; at < slice.end;) {
        const struct mapping *mapping = mappings_find(mappings, at);
        if (!mapping || mapping->kind != MAPPING_ANONYMOUS || mapping->protection != (PROT_READ | PROT_WRITE))
            return false;
        at = mapping->range.end;
    }
    return !pages_any_customized(slice) && range_is_empty(pages_next_foreign(slice));
}

// Remapping would drop locks, protections and advice, and detach memory from I/O that is under way.
const char *spill_swap_obstacle(const struct world *world, struct range slice) {
    if (!world->complete || may_be_written_now(world, slice)) return "";
    struct mappings mappings = {0};
    bool plain = mappings_read(&mappings) == 0 && is_plain_memory(&mappings, slice);
    long synced = SYSCALL(msync, slice.start, range_length(slice), MS_INVALIDATE);
    bool pinned = self_may_have_pinned_memory() || (synced != 0 && synced != -ENOMEM);
    VECTOR_EACH (mapping, &mappings.list) pinned |= mapping->kind == MAPPING_KERNEL_QUEUE;
    mappings_free(&mappings);
    if (pinned) return "memory is locked, or pinned for I/O";
    return plain ? NULL : "";
}

struct copy {
    struct range from;
    uintptr_t to;
};

static void copy_differences(void *argument) {
    const struct copy *copy = argument;
    for (size_t offset = 0; offset < range_length(copy->from); offset += PAGE_BYTES_MIN) {
        const void *live = (const void *)(copy->from.start + offset);
        void *other = (void *)(copy->to + offset);
        if (memcmp(live, other, PAGE_BYTES_MIN) != 0) memcpy(other, live, PAGE_BYTES_MIN);
    }
}

static bool replace_with_copy(struct range slice, uintptr_t copy) {
    fault_guard_begin();
    bool copied = fault_try(copy_differences, &(struct copy){slice, copy});
    fault_guard_end();
    size_t bytes = range_length(slice);
    return copied &&
           !syscall_failed(SYSCALL(mremap, copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, slice.start));
}

// The hole that this leaves in the staging area is filled again, since the whole is unmapped in the end.
bool spill_swap_out(struct range slice, uintptr_t staged) {
    if (!replace_with_copy(slice, staged)) return false;
    SYSCALL(mmap, staged, range_length(slice), PROT_NONE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
    return true;
}

static void swap_in_run(struct range run) {
    long copy =
        SYSCALL(mmap, NULL, range_length(run), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (syscall_failed(copy)) return;
    if (replace_with_copy(run, (uintptr_t)copy))
        pages_note_file_backed(run, false);
    else
        SYSCALL(munmap, copy, range_length(run));
}

void spill_swap_in(struct range range) {
    for (struct range run = {.end = ROUND_DOWN(range.start, UNIT_BYTES)}; run.end < range.end;
         run.end += UNIT_BYTES) {
        run.start = run.end;
        while (run.end < range.end && pages_any_file_backed((struct range){run.end, run.end + 1}))
            run.end += UNIT_BYTES;
        if (!range_is_empty(run)) swap_in_run(run);
    }
}
