#include "reclaim/sweep.h"

#include "base/options.h"
#include "heap/heap.h"
#include "heap/notes.h"
#include "heap/pages.h"
#include "reclaim/sites.h"

enum { SLOTS_PER_STEP = 32 << 10, SPAN_COST = 256, POISON = 0xdb };

// Up to 64 blocks whose side words the sweep has cleared.
struct condemned {
    size_t count;
    struct slot slots[64];
    uint32_t words[64];
};

// With the pages' lock held, which keeps the span what it is.
static void judge(struct sweep *sweep, const struct span_finding *found, size_t group,
                  struct condemned *condemned) {
    unsigned class_id = (unsigned)found->class_id;
    struct span *span;
    if (span_find((uintptr_t)found->span, &span) != class_id || span != found->span) return;
    for (uint64_t bits = found->slots[group].revived; bits; bits &= bits - 1) {
        struct block block = span_block(span, class_id, group * 64 + (size_t)__builtin_ctzl(bits));
        block_change_flags(&block, 0, WORD_SUSPECT);
    }
    // A site that became exempt since the stop may hold any of these.
    bool may_free = !sweep->spill && exempt_site_count == sweep->exempt_site_count;
    for (uint64_t bits = found->slots[group].unreachable; bits; bits &= bits - 1) {
        struct block block = span_block(span, class_id, group * 64 + (size_t)__builtin_ctzl(bits));
        uint32_t word = block_word(&block);
        if (!(word & WORD_SUSPECT)) {
            block_change_flags(&block, WORD_SUSPECT, 0);
            sweep->new_suspects = true;
            if (word) reclaim_site_leaks(word_site(word));
        } else if (may_free && atomic_compare_exchange_strong(block.word, &word, 0)) {
            condemned->words[condemned->count] = word;
            condemned->slots[condemned->count++] = (struct slot){block.start, block.word};
        }
    }
}

static void release(const struct span_finding *found, const struct condemned *condemned) {
    struct reclaim_counter counter = {0};
    struct block block = {.span = found->span, .class_id = (unsigned)found->class_id};
    for (size_t i = 0; i < condemned->count; i++) {
        block.start = condemned->slots[i].start;
        block.word = condemned->slots[i].word;
        size_t size = block_size(&block, condemned->words[i]);
        reclaim_count(&counter, word_site(condemned->words[i]), size);
        if (condemned->words[i] & WORD_NOTED) note_forget(block.start);
        if (options.poison && !size_class_is_large(block.class_id)) memset((void *)block.start, POISON, size);
    }
    reclaim_count_finish(&counter);
    if (size_class_is_large(block.class_id)) {
        heap_release(NULL, &block);
        return;
    }
    central_lock(block.class_id);
    central_return(block.class_id, condemned->slots, condemned->count);
    central_unlock(block.class_id);
}

static void sweep_span(struct sweep *sweep, const struct span_finding *found) {
    unsigned class_id = (unsigned)found->class_id;
    size_t slot_bytes = size_class_is_large(class_id) ? found->bytes : size_classes[class_id].slot_bytes;
    size_t unreachable = 0;
    for (size_t group = 0; group < span_finding_groups(class_id); group++) {
        if (!found->slots[group].unreachable && !found->slots[group].revived) continue;
        unreachable += (size_t)__builtin_popcountl(found->slots[group].unreachable);
        struct condemned condemned;
        condemned.count = 0;
        pages_lock();
        judge(sweep, found, group, &condemned);
        pages_unlock();
        if (condemned.count) release(found, &condemned);
        sweep->freed_bytes += condemned.count * slot_bytes;
    }
    sweep->unreachable_bytes += unreachable * slot_bytes;
    if (sweep->spill && 2 * unreachable >= span_slot_count(class_id))
        spill_propose(sweep->spill,
                      (struct range){(uintptr_t)found->span, (uintptr_t)found->span + found->bytes},
                      class_id >= CLASS_SEGREGATED);
}

bool sweep_step(struct sweep *sweep) {
    for (size_t work = 0; work < SLOTS_PER_STEP && sweep->offset < sweep->findings->span_bytes;) {
        const struct span_finding *found = findings_span_at(sweep->findings, sweep->offset);
        sweep_span(sweep, found);
        sweep->offset += span_finding_bytes((unsigned)found->class_id);
        work += span_slot_count((unsigned)found->class_id) + SPAN_COST;
    }
    return sweep->offset < sweep->findings->span_bytes;
}
