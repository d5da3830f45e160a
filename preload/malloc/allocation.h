// Allocating and freeing for the program: a fast path of a few lines, and a slow one that is also the
// heartbeat. A thread for which anything special applies simply has no fast path.
#pragma once

#include "heap/heap.h"
#include "threads/thread.h"

// The calling thread's record while it may take the fast path, and otherwise NULL.
extern HIDDEN THREAD_LOCAL struct thread *allocating_thread, *freeing_thread;

// These set errno when they fail, and leave it alone when they do not.
void *allocate_slowly(size_t size, size_t alignment, enum leaks_allocator allocator, uintptr_t pc,
                      uintptr_t sp, uintptr_t bp);
void *allocate_after_refill(size_t size, stack_id site);
void *allocate_pending(struct thread *thread, size_t size);
void *reallocate(void *pointer, size_t size, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                 uintptr_t bp);
void deallocate_slowly(void *pointer, uintptr_t pc, uintptr_t sp, uintptr_t bp);

// Nothing can be this large, so it fails like any other size that is too large.
static inline size_t product_or_too_large(size_t count, size_t size) {
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

ALWAYS_INLINE void *allocate_at(struct thread *thread, size_t size, stack_id site) {
    unsigned class_id = size_class_of(size);
    struct slot slot;
    if (UNLIKELY(!heap_cache_pop(&thread->cache, class_id, &slot))) return allocate_after_refill(size, site);
    return heap_fill_slot(slot, class_id, size, site);
}

ALWAYS_INLINE void *allocate(size_t size, enum leaks_allocator allocator, struct stack_origin origin) {
    struct thread *thread = allocating_thread;
    if (UNLIKELY(!thread || size >= WIDE_LIMIT))
        return allocate_slowly(size, GRANULE, allocator, origin.pc, origin.sp, origin.bp);
    stack_id site = stack_capture(thread->stacks, allocator, origin.pc, origin.sp, origin.bp);
    return UNLIKELY(site == STACK_PENDING) ? allocate_pending(thread, size) : allocate_at(thread, size, site);
}

// `alignment` is a power of two, or 0.
ALWAYS_INLINE void *allocate_aligned(size_t size, size_t alignment, enum leaks_allocator allocator,
                                     struct stack_origin origin) {
    return LIKELY(alignment <= GRANULE)
               ? allocate(size, allocator, origin)
               : allocate_slowly(size, alignment, allocator, origin.pc, origin.sp, origin.bp);
}

// Finds an allocated small block that nothing special applies to. Returns its side word, or 0.
ALWAYS_INLINE uint32_t find_plain_block(const void *pointer, struct block *block) {
    if (UNLIKELY(!block_find_small((uintptr_t)pointer, block)) ||
        UNLIKELY(block->start != (uintptr_t)pointer))
        return 0;
    uint32_t word = block_word(block);
    return UNLIKELY(word & (WORD_SUSPECT | WORD_NOTED)) ? 0 : word;
}

// False if it takes the slow path.
ALWAYS_INLINE bool deallocate_quickly(void *pointer) {
    struct thread *thread = freeing_thread;
    struct block block;
    if (UNLIKELY(!find_plain_block(pointer, &block))) return !pointer;
    return LIKELY(thread) && heap_cache_push(&thread->cache, &block);
}

// A macro, so that the origin is read only when it is needed.
#define DEALLOCATE(pointer)                                                                                  \
    do {                                                                                                     \
        if (LIKELY(deallocate_quickly(pointer))) break;                                                      \
        struct stack_origin origin = STACK_ORIGIN();                                                         \
        deallocate_slowly(pointer, origin.pc, origin.sp, origin.bp);                                         \
    } while (0)

// The calling thread's record, made if need be. NULL if memory is short.
struct thread *allocation_thread(void);
// To be called after anything changes that decides about the calling thread's fast paths.
void allocation_choose_paths(struct thread *thread);
// While the first is above 0, the calling thread's allocations are misuses. While the second is, they are
// roots.
void allocation_change_depths(int forbid, int ignore);
