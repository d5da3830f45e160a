#include "heap/pending.h"

#include "heap/pages.h"
#include "libc/glibc.h"

static uint32_t with_site(uint32_t word, stack_id site) {
    return site << WORD_SITE_SHIFT | word % (1U << WORD_SITE_SHIFT);
}

// A thread has been started since, and may free the block at any moment.
static NOINLINE void resolve_among_threads(void *start, stack_id site) {
    pages_lock();
    struct block block;
    uint32_t word = block_find_small((uintptr_t)start, &block) ? block_word(&block) : 0;
    while (word_site(word) == STACK_PENDING &&
           !atomic_compare_exchange_weak(block.word, &word, with_site(word, site)))
        continue;
    pages_unlock();
}

void pending_resolve(void *start, struct stack_cache *cache) {
    struct block block;
    if (UNLIKELY(!glibc_is_single_threaded())) {
        resolve_among_threads(start, stack_look_up_pending(cache));
    } else if (block_find_small((uintptr_t)start, &block) && word_site(block_word(&block)) == STACK_PENDING) {
        stack_id site = stack_look_up_pending(cache);
        atomic_store_explicit(block.word, with_site(block_word(&block), site), memory_order_relaxed);
    }
}
