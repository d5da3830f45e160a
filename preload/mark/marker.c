#include "mark/marker.h"

#include "base/vector.h"
#include "heap/notes.h"
#include "heap/pages.h"
#include "os/helper.h"
#include "os/lock.h"
#include "os/syscall.h"

#include <sys/mman.h>

enum {
    PREFETCH_DEPTH = 32,     // blocks on their way from memory
    CANDIDATES_ENOUGH = 96,  // words whose marks are on their way
    INLINE_BYTES_MAX = 512,  // longer blocks may hold guard pages, and repay wider vectors
    CHUNK_BYTES = 256 << 10, // of a large block, scanned in one go
    CONTINUED = 1,           // on the stack: this address in a large block is where its scan goes on
    SHARE_MAX = 2048,
    WORKERS_MAX = 16,
    BYTES_PER_WORKER = 8 << 20,
    HUGE_STACK_FROM = 1 << 17,
};

struct worker {
    _Alignas(64) struct marker *marker;
    VECTOR(uintptr_t) stack;
    size_t candidate_count;
    uintptr_t candidates[CANDIDATES_ENOUGH + INLINE_BYTES_MAX];
    struct helper helper;
};

struct marker {
    struct marks marks;
    const struct touched_pages *touched;
    bool parallel;
    _Atomic bool failed;

    // Work passes through `shared` to workers that have none.
    _Alignas(64) _Atomic uint32_t hungry;
    _Alignas(64) struct lock lock;
    _Atomic uint32_t news;
    unsigned busy;
    size_t shared_count;
    uintptr_t shared[SHARE_MAX];

    struct worker workers[WORKERS_MAX];
};

static NOINLINE bool grow_stack(struct worker *worker, size_t more) {
    size_t total = worker->stack.count + more;
    // Page faults would otherwise cost as much as the marking.
    bool huge = total > HUGE_STACK_FROM;
    if (huge) total = ROUND_UP(2 * total, (size_t)8 * HUGE_STACK_FROM);
    if (!VECTOR_RESERVE(&worker->stack, total)) {
        worker->marker->failed = true;
        return false;
    }
    if (huge)
        SYSCALL(madvise, worker->stack.items, worker->stack.capacity * sizeof(uintptr_t), MADV_HUGEPAGE);
    return true;
}

ALWAYS_INLINE bool reserve(struct worker *worker, size_t more) {
    return LIKELY(worker->stack.count + more <= worker->stack.capacity) || grow_stack(worker, more);
}

// Pushes the blocks that are not marked yet. Whether a slot is allocated is asked later, when it has
// arrived: marking a free one does no harm.
static void resolve_candidates(struct worker *worker) {
    const struct marks marks = worker->marker->marks;
    uintptr_t *candidates = worker->candidates;
    size_t unmarked = 0;
    for (size_t i = 0, count = worker->candidate_count; i < count; i++) {
        struct block block;
        if (!block_find_kept(candidates[i], &block)) continue;
        candidates[unmarked] = block.start;
        unmarked += !marks_contain(&marks, block.start);
    }
    worker->candidate_count = 0;
    if (!reserve(worker, unmarked)) return;
    bool parallel = worker->marker->parallel;
    uintptr_t *top = worker->stack.items + worker->stack.count;
    for (size_t i = 0; i < unmarked; i++) {
        *top = candidates[i];
        top += marks_add(&marks, candidates[i], parallel);
    }
    worker->stack.count = (size_t)(top - worker->stack.items);
}

struct collection {
    uintptr_t *end;
    uintptr_t bits; // where the marks would start if the heap began at address 0
};

ALWAYS_INLINE void collect(uintptr_t word, uintptr_t where, void *argument) {
    (void)where;
    struct collection *collection = argument;
    __builtin_prefetch((const void *)(collection->bits + word / GRANULE / 8));
    *collection->end++ = word;
}

ALWAYS_INLINE struct collection collection_of(struct worker *worker) {
    return (struct collection){worker->candidates + worker->candidate_count,
                               (uintptr_t)worker->marker->marks.bits - page_map.base / GRANULE / 8};
}

static void add_candidate(uintptr_t word, uintptr_t where, void *argument) {
    struct worker *worker = argument;
    struct collection collection = collection_of(worker);
    collect(word, where, &collection);
    if (++worker->candidate_count >= CANDIDATES_ENOUGH) resolve_candidates(worker);
}

static bool is_pointer_free(const struct block *block) {
    const struct note *note = table_find(&notes, block->start);
    return note && note->pointer_free;
}

// Scans up to a chunk of the block, from `from`. Returns where to go on, or 0.
static uintptr_t scan_chunk(const struct touched_pages *touched, const struct block *block, uintptr_t from,
                            scan_found *found, void *argument) {
    uint32_t word = block_word(block);
    if (!word || (word & WORD_NOTED && is_pointer_free(block))) return 0;
    uintptr_t end = block->start + block_size(block, word);
    struct range chunk = {from, end};
    if (end - from > CHUNK_BYTES && !pages_any_file_backed(chunk))
        chunk = touched_pages_next(touched, chunk, true);
    if (range_is_empty(chunk)) return 0;
    chunk.end = MIN(chunk.end, ROUND_DOWN(chunk.start, PAGE_BYTES) + CHUNK_BYTES);
    // A pointer may straddle the start.
    if (from != block->start && chunk.start == from) chunk.start -= POINTER_BYTES - 1;
    scan_range(chunk, found, argument);
    return chunk.end < end ? chunk.end : 0;
}

void block_scan(const struct touched_pages *touched, const struct block *block, scan_found *found,
                void *argument) {
    for (uintptr_t from = block->start; from;) from = scan_chunk(touched, block, from, found, argument);
}

static NOINLINE void scan_long_block(struct worker *worker, uintptr_t from) {
    struct block block;
    if (!block_find(from, &block)) return;
    uintptr_t rest = scan_chunk(worker->marker->touched, &block, from, add_candidate, worker);
    if (rest && reserve(worker, 1)) worker->stack.items[worker->stack.count++] = rest | CONTINUED;
}

static void announce(struct marker *marker) {
    marker->news++;
    futex_wake(&marker->news, WORKERS_MAX);
}

// The oldest entries lead to the most work.
static NOINLINE void share(struct worker *worker) {
    struct marker *marker = worker->marker;
    if (!lock_try(&marker->lock)) return;
    if (!marker->shared_count) {
        size_t count = marker->shared_count = MIN(worker->stack.count / 2, SHARE_MAX);
        memcpy(marker->shared, worker->stack.items, count * sizeof(uintptr_t));
        worker->stack.count -= count;
        memcpy(worker->stack.items, worker->stack.items + worker->stack.count, count * sizeof(uintptr_t));
    }
    marker->hungry = false;
    lock_release(&marker->lock);
    announce(marker);
}

static void drain(struct worker *worker) {
    const struct scan_filter filter = scan_filter_now();
    struct {
        uintptr_t start;
        const side_word *word;
        const struct size_class *layout;
    } queue[PREFETCH_DEPTH];
    for (size_t head = 0, tail = 0;;) {
        while (tail - head < PREFETCH_DEPTH && worker->stack.count) {
            uintptr_t entry = worker->stack.items[--worker->stack.count];
            struct block block;
            if (UNLIKELY(!block_find_small(entry, &block))) {
                scan_long_block(worker, entry & ~(uintptr_t)CONTINUED);
                break;
            }
            const struct size_class *layout = &size_classes[block.class_id];
            __builtin_prefetch((const void *)block.word);
            __builtin_prefetch((const void *)entry);
            __builtin_prefetch((const char *)entry + MIN(layout->slot_bytes - GRANULE, 64));
            queue[tail++ % PREFETCH_DEPTH] = (__typeof__(*queue)){entry, block.word, layout};
        }
        if (head != tail) {
            __typeof__(*queue) next = queue[head++ % PREFETCH_DEPTH];
            uint32_t word = atomic_load_explicit(next.word, memory_order_relaxed);
            if (UNLIKELY(next.layout->slot_bytes > INLINE_BYTES_MAX || word & WORD_NOTED)) {
                scan_long_block(worker, next.start);
            } else if (LIKELY(word)) {
                struct range range = {next.start, next.start + slot_block_size(next.layout, next.word, word)};
                struct collection collection = collection_of(worker);
                scan_readable(&filter, range, collect, &collection);
                worker->candidate_count = (size_t)(collection.end - worker->candidates);
            }
        }
        if (worker->candidate_count < CANDIDATES_ENOUGH && head != tail) continue;
        resolve_candidates(worker);
        if (!worker->stack.count && head == tail) return;
        if (UNLIKELY(worker->marker->hungry) && worker->stack.count > 1) share(worker);
    }
}

// False when no worker has anything left.
static bool await_work(struct worker *worker) {
    struct marker *marker = worker->marker;
    lock_acquire(&marker->lock);
    marker->busy--;
    while (!marker->shared_count && marker->busy) {
        uint32_t news = marker->news;
        marker->hungry = true;
        lock_release(&marker->lock);
        futex_wait(&marker->news, news, 0);
        lock_acquire(&marker->lock);
    }
    size_t count = marker->shared_count;
    if (count && reserve(worker, count)) {
        memcpy(worker->stack.items, marker->shared, count * sizeof(uintptr_t));
        worker->stack.count = count;
    }
    marker->shared_count = 0;
    marker->busy += count != 0;
    lock_release(&marker->lock);
    if (!count) announce(marker);
    return count != 0;
}

static void work(void *argument) {
    do drain(argument);
    while (await_work(argument));
}

bool marker_finish(struct marker *marker, unsigned cores) {
    size_t count = MIN(MIN(cores, WORKERS_MAX), heap_bytes_in_use / BYTES_PER_WORKER);
    marker->parallel = count > 1;
    if (!marker->parallel) {
        drain(&marker->workers[0]);
        return !marker->failed;
    }
    lock_acquire(&marker->lock);
    marker->busy = 1;
    for (size_t i = 1; i < count; i++) {
        marker->workers[i].marker = marker;
        marker->busy += helper_start(&marker->workers[i].helper, HELPER_THREAD, work, &marker->workers[i]);
    }
    lock_release(&marker->lock);
    work(&marker->workers[0]);
    for (size_t i = 1; i < count; i++) {
        helper_join(&marker->workers[i].helper);
        VECTOR_FREE(&marker->workers[i].stack);
    }
    marker->parallel = false;
    marker->hungry = false;
    return !marker->failed;
}

struct marker *marker_create(const struct touched_pages *touched) {
    struct marker *marker = memory_map(sizeof *marker);
    if (!marker) return NULL;
    marker->touched = touched;
    marker->workers[0].marker = marker;
    if (marks_create(&marker->marks)) return marker;
    memory_unmap(marker);
    return NULL;
}

void marker_destroy(struct marker *marker) {
    if (!marker) return;
    VECTOR_FREE(&marker->workers[0].stack);
    marks_destroy(&marker->marks);
    memory_unmap(marker);
}

void marker_add_range(struct marker *marker, struct range range) {
    scan_range(range, add_candidate, &marker->workers[0]);
}

void marker_add_word(struct marker *marker, uintptr_t word) {
    add_candidate(word, 0, &marker->workers[0]);
}

void marker_add_contents(struct marker *marker, const struct block *block) {
    block_scan(marker->touched, block, add_candidate, &marker->workers[0]);
}

void marker_add_unscanned(struct marker *marker, uintptr_t address) {
    struct block block;
    if (block_find(address, &block)) marks_add(&marker->marks, block.start, false);
}

const struct marks *marker_marks(const struct marker *marker) {
    return &marker->marks;
}
