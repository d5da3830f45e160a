#include "malloc/allocation.h"

#include "base/options.h"
#include "cycle/collector.h"
#include "heap/notes.h"
#include "heap/quarantine.h"
#include "heap/site_counts.h"
#include "os/lock.h"
#include "process/process.h"
#include "reclaim/sites.h"

#include <errno.h>

// With cycle-every-ms, the clock is read once in so many allocations.
enum { FORCED_HEARTBEAT_INTERVAL = 64 };

THREAD_LOCAL struct thread *allocating_thread, *freeing_thread;

void allocation_choose_paths(struct thread *thread) {
    bool plain = process.phase != PROCESS_STARTING && !options.temporaries && !any_site_is_leaking;
    bool watched =
        thread->forbid_depth || thread->ignore_depth || options.cycle_every_ms || process_bypasses_malloc();
    allocating_thread = plain && !watched ? thread : NULL;
    freeing_thread = plain && !options.ignore_free && quarantine_is_over() ? thread : NULL;
}

struct thread *allocation_thread(void) {
    if (LIKELY(thread_current)) return thread_current;
    return lock_any_held() ? NULL : thread_adopt();
}

void allocation_change_depths(int forbid, int ignore) {
    struct thread *thread = allocation_thread();
    if (!thread) return;
    thread->forbid_depth = (unsigned)MAX((int)thread->forbid_depth + forbid, 0);
    thread->ignore_depth = (unsigned)MAX((int)thread->ignore_depth + ignore, 0);
    allocation_choose_paths(thread);
}

static bool may_collect(void) {
    return process.phase == PROCESS_RUNNING && process_may_pause();
}

static long heartbeat(struct call_frame *frame, void *unused) {
    (void)unused;
    if (may_collect()) collector_heartbeat((struct caller){.frame = frame});
    return 0;
}

static long collect_for_room(struct call_frame *frame, void *unused) {
    (void)unused;
    return may_collect() && collector_collect((struct caller){.frame = frame}, true);
}

ALWAYS_INLINE void do_housekeeping(void) {
    if (UNLIKELY(heap_bytes_in_use >= collector_wake_at)) frame_call(heartbeat, NULL);
}

// A program that probes for the largest size that it can get is not worth a collection at each try.
static bool make_room(struct thread *thread, size_t size) {
    bool quarantined = !quarantine_is_over();
    quarantine_end();
    heap_cache_flush(&thread->cache);
    return (options.reclaim && size <= page_map.bytes && frame_call(collect_for_room, NULL)) || quarantined;
}

static void *fail(void) {
    errno = ENOMEM;
    return NULL;
}

static void *allocate_or_fail(struct thread *thread, const struct heap_request *request) {
    void *pointer = heap_allocate(&thread->cache, request);
    if (UNLIKELY(!pointer) && make_room(thread, request->size))
        pointer = heap_allocate(&thread->cache, request);
    return pointer ? pointer : fail();
}

void *allocate_after_refill(size_t size, stack_id site) {
    do_housekeeping();
    if (UNLIKELY(any_site_is_leaking)) allocation_choose_paths(thread_current);
    return allocate_or_fail(thread_current, &(struct heap_request){size, GRANULE, site, false});
}

void *allocate_pending(struct thread *thread, size_t size) {
    void *pointer = allocate_at(thread, size, STACK_PENDING);
    stack_defer(thread->stacks, pointer);
    return pointer;
}

ALWAYS_INLINE stack_id capture_now(struct thread *thread, enum leaks_allocator allocator, uintptr_t pc,
                                   uintptr_t sp, uintptr_t bp) {
    stack_id site = stack_capture(thread->stacks, allocator, pc, sp, bp);
    return UNLIKELY(site == STACK_PENDING) ? stack_resolve(thread->stacks) : site;
}

static void count_misuse(stack_id site, enum leaks_misuse_kind kind) {
    site_counts_open(site)->misuses[kind]++;
    site_counts_unlock();
}

static struct heap_request prepare(struct thread *thread, size_t size, size_t alignment, stack_id site) {
    struct heap_request request = {size, alignment, site, reclaim_site_is_leaking(site)};
    const struct bin *bin = &thread->cache.bins[heap_class_for(&request)];
    if (bin->top == bin->bottom ||
        (options.cycle_every_ms && ++thread->allocations % FORCED_HEARTBEAT_INTERVAL == 0))
        do_housekeeping();
    if (UNLIKELY(thread->forbid_depth)) count_misuse(site, LEAKS_FORBIDDEN_ALLOCATION);
    return request;
}

static void *note_new_block(struct thread *thread, void *pointer, stack_id site) {
    if (UNLIKELY(pointer && thread->ignore_depth)) {
        notes_lock();
        struct note *note = note_for(pointer);
        if (note) note->ignored = true;
        notes_unlock();
    }
    if (UNLIKELY(pointer && options.temporaries)) {
        memmove(thread->recent_blocks + 1, thread->recent_blocks,
                sizeof thread->recent_blocks - sizeof(uintptr_t));
        thread->recent_blocks[0] = (uintptr_t)pointer;
        site_counts_open(site)->allocations++;
        site_counts_unlock();
    }
    return pointer;
}

void *allocate_slowly(size_t size, size_t alignment, enum leaks_allocator allocator, uintptr_t pc,
                      uintptr_t sp, uintptr_t bp) {
    struct thread *thread = allocation_thread();
    if (UNLIKELY(!thread)) return fail();
    if (allocator == LEAKS_BY_MALLOC && !process.malloc_called) process.malloc_called = true;
    allocation_choose_paths(thread);
    stack_id site = capture_now(thread, allocator, pc, sp, bp);
    struct heap_request request = prepare(thread, size, alignment, site);
    return note_new_block(thread, allocate_or_fail(thread, &request), site);
}

static NOINLINE void report_bad_pointer(const void *pointer, enum leaks_allocator allocator, uintptr_t pc,
                                        uintptr_t sp, uintptr_t bp) {
    // If another allocator serves malloc, the pointer may be one of its own.
    struct thread *thread = process.own_malloc ? NULL : allocation_thread();
    if (!thread) return;
    uintptr_t address = (uintptr_t)pointer;
    struct block block;
    struct span *span;
    bool was_a_block =
        block_find(address, &block)
            ? block.start == address
            : heap_contains(address) && span_find(address, &span) == CLASS_NONE && address % GRANULE == 0;
    count_misuse(capture_now(thread, allocator, pc, sp, bp),
                 was_a_block ? LEAKS_DOUBLE_FREE : LEAKS_INVALID_FREE);
}

static bool find_allocated(const void *pointer, struct block *block) {
    return block_find((uintptr_t)pointer, block) && block->start == (uintptr_t)pointer && block_word(block);
}

// The block's life ends, in a free or a realloc.
static void note_end_of_block(struct thread *thread, const struct block *block, uint32_t word, size_t size) {
    if (UNLIKELY(word & WORD_SUSPECT) && options.reclaim == LEAKS_RECLAIM_FREE)
        reclaim_site_exempt(word_site(word));
    for (size_t i = 0; UNLIKELY(options.temporaries) && thread && i < THREAD_RECENT_BLOCKS; i++) {
        if (thread->recent_blocks[i] != block->start) continue;
        thread->recent_blocks[i] = 0;
        amount_add(&site_counts_open(word_site(word))->temporaries, 1, size);
        site_counts_unlock();
    }
}

// False if somebody else freed it first.
static bool release(struct thread *thread, const struct block *block) {
    if (UNLIKELY(options.ignore_free)) return true;
    uint32_t word = block_word(block);
    size_t size = block_size(block, word);
    // Weak references must not outlast the block even for a moment.
    if (UNLIKELY(word & WORD_NOTED)) note_forget(block->start);
    word = atomic_exchange(block->word, 0);
    if (!word) return false;
    note_end_of_block(thread, block, word, size);
    heap_release(thread ? &thread->cache : NULL, block);
    return true;
}

void deallocate_slowly(void *pointer, uintptr_t pc, uintptr_t sp, uintptr_t bp) {
    struct thread *thread = allocation_thread();
    struct block block;
    if (!find_allocated(pointer, &block) || !release(thread, &block))
        report_bad_pointer(pointer, LEAKS_BY_FREE, pc, sp, bp);
    if (thread && !freeing_thread) allocation_choose_paths(thread);
}

static NOINLINE void *reallocate_slowly(void *pointer, size_t size, enum leaks_allocator allocator,
                                        uintptr_t pc, uintptr_t sp, uintptr_t bp) {
    struct thread *thread = allocation_thread();
    struct block block;
    if (UNLIKELY(!find_allocated(pointer, &block))) {
        report_bad_pointer(pointer, allocator, pc, sp, bp);
        return fail();
    }
    if (UNLIKELY(!thread)) return fail();
    stack_id site = capture_now(thread, allocator, pc, sp, bp);
    struct heap_request request = prepare(thread, size, GRANULE, site);
    uint32_t word = block_word(&block);
    size_t old_size = block_size(&block, word);
    void *resized = heap_resize(&thread->cache, &block, &request);
    if (UNLIKELY(!resized) && make_room(thread, size))
        resized = heap_resize(&thread->cache, &block, &request);
    if (UNLIKELY(!resized)) return fail();
    if (resized == pointer) {
        if (UNLIKELY(word & WORD_NOTED)) note_forget(block.start);
        note_end_of_block(thread, &block, word, old_size);
    } else if (!deallocate_quickly(pointer)) {
        release(thread, &block);
    }
    return note_new_block(thread, resized, site);
}

void *reallocate(void *pointer, size_t size, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                 uintptr_t bp) {
    struct thread *thread = freeing_thread;
    struct block block;
    uint32_t word = find_plain_block(pointer, &block);
    if (UNLIKELY(!word || !thread || !allocating_thread || size >= WIDE_LIMIT))
        return reallocate_slowly(pointer, size, allocator, pc, sp, bp);
    stack_id site = capture_now(thread, allocator, pc, sp, bp);
    size_t old_size = slot_block_size(&size_classes[block.class_id], block.word, word);
    if (heap_resize_slot(&block, old_size, size, site)) return pointer;
    void *moved = allocate_at(thread, size, site);
    if (UNLIKELY(!moved)) return NULL;
    memcpy(moved, pointer, MIN(old_size, size));
    if (UNLIKELY(!heap_cache_push(&thread->cache, &block))) release(thread, &block);
    return moved;
}
