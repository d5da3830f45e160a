#include "reclaim/spill.h"

#include "base/file.h"
#include "base/notice.h"
#include "base/options.h"
#include "base/text.h"
#include "heap/heap.h"
#include "heap/pages.h"
#include "os/fault.h"
#include "os/syscall.h"
#include "reclaim/sites.h"
#include "reclaim/spill_file.h"
#include "roots/declared.h"
#include "roots/mappings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    SLICE_BYTES = 8 << 20,                        // of one stop
    GAP_BYTES_MAX = HUGE_PAGE_BYTES - UNIT_BYTES, // less than another pool would take
    // A run costs up to two of the 65,530 mappings that a process may have. The shortest run that is worth
    // that doubles with each so many runs.
    RUN_BYTES_MIN = 256 << 10,
    RUNS_PER_DOUBLING = 1024,
    RUNS_MAX = 16384,
};

static size_t runs_mapped;
static run_vector sealed; // by the last cycle

void spill_give_notice(const char *why) {
    static bool given;
    if (!given) notice_print("leaks stay in memory instead of being spilled", why);
    given = true;
}

static size_t length_of(struct range range) {
    return range.end - range.start;
}

static bool is_file_backed(struct range range) {
    return heap_contains(range.start) && !range_is_empty(range) && pages_any_file_backed(range);
}

static bool is_taken(struct spill *spill, struct range range) {
    while (spill->sealed_passed < sealed.count && sealed.items[spill->sealed_passed].end <= range.start)
        spill->sealed_passed++;
    return is_file_backed(range) ||
           (spill->sealed_passed < sealed.count && ranges_overlap(sealed.items[spill->sealed_passed], range));
}

// A short gap, such as a span that is still filling, goes along: it would cost a mapping to leave it.
// Among the spans that are segregated, it is likely to be garbage soon.
void spill_propose(struct spill *spill, struct range span, bool segregated) {
    run_vector *runs = &spill->proposed;
    if (!VECTOR_RESERVE(runs, runs->count + 1) || !runs->items) return;
    struct range *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    size_t gap_max =
        segregated || !last ? GAP_BYTES_MAX : MIN(length_of(*last) / 4 + UNIT_BYTES, GAP_BYTES_MAX);
    if (last && span.start - last->end <= gap_max && !is_taken(spill, (struct range){last->end, span.end})) {
        last->end = span.end;
    } else if (!is_taken(spill, span)) {
        uintptr_t seal = segregated ? pages_last_seal((struct range){span.start - gap_max, span.start}) : 0;
        runs->items[runs->count++] =
            (struct range){seal && (!last || seal >= last->end) ? seal : span.start, span.end};
    }
}

static bool is_worth_a_mapping(struct range run, size_t runs_before) {
    size_t least = (size_t)RUN_BYTES_MIN << runs_before / RUNS_PER_DOUBLING;
    // One that is hemmed in will never grow.
    if (is_file_backed((struct range){run.start - 1, run.start}) &&
        is_file_backed((struct range){run.end, run.end + 1}))
        least /= RUN_BYTES_MIN / UNIT_BYTES;
    return length_of(run) >= least;
}

// `bytes` are on their way to a file already.
static void seal_proposed(struct spill *spill, size_t bytes) {
    VECTOR_EACH (run, &spill->proposed) {
        size_t runs_before = runs_mapped + spill->runs.count + sealed.count;
        if (!is_worth_a_mapping(*run, runs_before)) continue;
        size_t used = reclaim_stats.spilled_bytes + bytes;
        size_t room = options.spill_limit ? options.spill_limit - MIN(options.spill_limit, used) : SIZE_MAX;
        if (runs_before >= RUNS_MAX || room < length_of(*run))
            spill_give_notice(room < length_of(*run) ? "the spill limit is reached"
                                                     : "there are too many mappings");
        if (runs_before >= RUNS_MAX || room < RUN_BYTES_MIN) return;
        run->end = run->start + MIN(length_of(*run), ROUND_DOWN(room, UNIT_BYTES));
        bytes += length_of(*run);
        if (VECTOR_PUSH(&sealed, *run)) central_seal(*run);
    }
}

bool spill_prepare(struct spill *spill) {
    size_t bytes = 0;
    spill->runs = sealed;
    sealed = (run_vector){0};
    VECTOR_EACH (run, &spill->runs) bytes += length_of(*run);
    seal_proposed(spill, bytes);
    spill->reservation = bytes ? memory_map(bytes) : NULL;
    spill->staging = (struct range){(uintptr_t)spill->reservation, (uintptr_t)spill->reservation + bytes};
    return spill->reservation != NULL;
}

bool spill_is_waiting(void) {
    return sealed.count != 0;
}

void spill_write(void *argument) {
    struct spill *spill = argument;
    spill->fault = spill_file_write(spill->runs.items, spill->runs.count, spill->staging);
    spill->written = !spill->fault;
}

static struct range next_slice(const struct spill *spill) {
    struct range run = spill->runs.items[spill->next_run];
    run.start += spill->next_offset;
    return (struct range){run.start, MIN(run.end, run.start + SLICE_BYTES)};
}

bool spill_next_slice(struct spill *spill) {
    if (spill->fault) spill_give_notice(spill->fault);
    if (!spill->written || spill->next_run == spill->runs.count) return false;
    // So that the stop does not wait for page faults.
    SYSCALL(madvise, spill->staging.start, length_of(next_slice(spill)), MADV_POPULATE_READ);
    return true;
}

struct call_check {
    const struct stopped_thread *thread;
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
    const long *arguments = check->thread->frame->arguments;
    long number = check->thread->record->parked_call.number;
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) check_pointer(check, (const void *)arguments[i]);
    if (number == SYS_readv)
        check_parts(check, (const struct iovec *)arguments[1], (size_t)(int)arguments[2]);
    size_t messages =
        number == SYS_recvmmsg ? MIN((unsigned)arguments[2], UIO_MAXIOV) : number == SYS_recvmsg;
    for (size_t i = 0; i < messages; i++) {
        const struct msghdr *message = &((const struct mmsghdr *)arguments[1])[i].msg_hdr;
        check_pointer(check, message->msg_name);
        check_pointer(check, message->msg_control);
        check_parts(check, message->msg_iov, message->msg_iovlen);
    }
}

// The kernel goes on working for a parked thread, and a store between compare and remap would be lost.
static bool may_be_written_now(const struct world *world, struct range slice) {
    bool reaches = false;
    fault_guard_begin();
    VECTOR_EACH (thread, &world->threads) {
        struct call_check check = {thread, slice, false};
        check_pointer(&check, thread->frame);
        check_pointer(&check, thread->context);
        check_pointer(&check, (const void *)thread->control);
        if (thread->frame && thread->record && !fault_try(check_call, &check)) check.reaches = true;
        reaches |= check.reaches;
    }
    fault_guard_end();
    return reaches;
}

// Remapping would drop locks and protections, and detach memory from I/O that is under way.
static bool is_plain_memory(struct range slice) {
    struct mappings mappings = {0};
    bool plain = mappings_read(&mappings) == 0;
    char status[PAGE_BYTES];
    file_read_start("/proc/thread-self/status", status, sizeof status);
    bool pinned = !declared_allow_snapshot() || text_field(status, "\nVmPin:", 10) ||
                  SYSCALL(msync, slice.start, length_of(slice), MS_INVALIDATE) == -EBUSY;
    VECTOR_EACH (mapping, &mappings.list) pinned |= mapping->kind == MAPPING_KERNEL_QUEUE;
    for (uintptr_t at = slice.start; plain && at < slice.end;) {
        const struct mapping *mapping = mappings_find(&mappings, at);
        plain =
            mapping && mapping->kind == MAPPING_ANONYMOUS && mapping->protection == (PROT_READ | PROT_WRITE);
        if (plain) at = mapping->range.end;
    }
    mappings_free(&mappings);
    if (pinned) spill_give_notice("memory is locked, or pinned for I/O");
    return plain && !pinned && range_is_empty(pages_next_foreign(slice));
}

struct copy {
    struct range slice;
    uintptr_t staged;
};

static void copy_differences(void *argument) {
    const struct copy *copy = argument;
    for (size_t offset = 0; offset < length_of(copy->slice); offset += PAGE_BYTES) {
        const void *live = (const void *)(copy->slice.start + offset);
        void *staged = (void *)(copy->staged + offset);
        if (memcmp(live, staged, PAGE_BYTES) != 0) memcpy(staged, live, PAGE_BYTES);
    }
}

// The hole that this leaves in the staging area is filled again, since the whole is unmapped in the end.
static bool remap(struct range slice, uintptr_t staged) {
    fault_guard_begin();
    bool copied = fault_try(copy_differences, &(struct copy){slice, staged});
    fault_guard_end();
    size_t bytes = length_of(slice);
    if (!copied ||
        syscall_failed(SYSCALL(mremap, staged, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, slice.start)))
        return false;
    SYSCALL(mmap, staged, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
    return true;
}

// Its suspects count as reclaimed from now on. No cycle looks at the span again.
static void retire(struct span *span, unsigned class_id) {
    struct reclaim_counter counter = {0};
    bool written_off = true;
    for (size_t slot = 0; slot < span_slot_count(class_id); slot++) {
        struct block block = span_block(span, class_id, slot);
        uint32_t word = block_word(&block);
        if ((word & (WORD_SUSPECT | WORD_FORK_LEVEL)) == (WORD_SUSPECT | heap_fork_level))
            reclaim_count(&counter, word_site(word), block_size(&block, word));
        written_off &= !word || word & WORD_SUSPECT;
    }
    reclaim_count_finish(&counter);
    pages_note_spilled(span, class_id, written_off);
}

// Each span that ends in the slice, and began under a seal.
static void retire_spans(struct range slice) {
    pages_note_file_backed(slice);
    for (uintptr_t unit = slice.start; unit < slice.end; unit += UNIT_BYTES) {
        struct span *span;
        unsigned class_id = span_find(unit, &span);
        if (class_id != CLASS_NONE && pages_is_sealed(span) && !pages_is_spilled(span) &&
            (uintptr_t)span + ((size_t)span->units << UNIT_SHIFT) == unit + UNIT_BYTES)
            retire(span, class_id);
    }
}

void spill_commit(struct spill *spill, const struct world *world) {
    struct range slice = next_slice(spill);
    uintptr_t staged = spill->staging.start;
    bool continues = spill->committed.end == slice.start;
    bool ends_run = slice.end == spill->runs.items[spill->next_run].end;
    spill->next_offset = ends_run ? 0 : spill->next_offset + length_of(slice);
    spill->next_run += ends_run;
    spill->staging.start += length_of(slice);
    spill->committed = (struct range){0};
    if (!world || !world->complete || may_be_written_now(world, slice) || !is_plain_memory(slice)) return;
    // A span that emptied has left the seal, and its units may be in use again.
    central_seal(slice);
    if (!remap(slice, staged)) return;
    retire_spans(slice);
    spill->committed = slice;
    runs_mapped += !continues;
    reclaim_stats.spilled_bytes += length_of(slice);
}

void spill_evict(const struct spill *spill) {
    // Pages at the end of the slice before may have been shared with this one, or read again.
    struct range pages = {spill->committed.start - SLICE_BYTES, spill->committed.end};
    if (!is_file_backed((struct range){pages.start, pages.start + 1})) pages.start = spill->committed.start;
    if (spill->committed.end) SYSCALL(madvise, pages.start, length_of(pages), MADV_PAGEOUT);
}

void spill_free(struct spill *spill) {
    memory_unmap(spill->reservation);
    VECTOR_FREE(&spill->runs);
    VECTOR_FREE(&spill->proposed);
    *spill = (struct spill){0};
}
