// A narrow frontier, such as a list's, is followed through a queue. A wide one is kept as bits instead, and
// scanned in address order on all cores: memory is then read nearly in sequence, and no queue can grow large.

#include "mark/marker.h"

#include "base/vector.h"
#include "heap/pages.h"
#include "threads/helper.h"

enum {
    PREFETCH_DEPTH = 16,     // blocks on their way from memory
    CANDIDATES_ENOUGH = 128, // words whose marks are on their way
    INLINE_BYTES_MAX = 512,  // longer blocks may hold guard pages, and repay wider vectors
    WIDE_FROM = 8192,        // blocks in a frontier
    LARGE_WEIGHT = 64,       // so many for each unit of a large block
    UNITS_PER_CLAIM = 16,
    UNITS_PER_SEARCH = 4096,
    MARK_WORDS_PER_UNIT = UNIT_BYTES / GRANULE / 64,
    WORKERS_MAX = 8,
    BYTES_PER_WORKER = 8 << 20,
};

// Each has its own set of what it found in a wide frontier, since shared bits would need atomic writes.
struct worker {
    _Alignas(64) struct marker *marker;
    struct marks found;
    _Atomic bool *unscanned; // for each unit: `found` may have blocks there that are not marked
    struct marks known; // what need not be looked at again: `found` if the frontier is wide, or the marks
    size_t scanned;     // the weight of the blocks that it took in this pass
    size_t candidate_count;
    uintptr_t candidates[CANDIDATES_ENOUGH + MAX((int)INLINE_BYTES_MAX, (int)SCAN_BATCH_MAX)];
    struct helper helper;
};

struct marker {
    struct marks marks; // the blocks that are scanned or queued
    size_t unit_count;
    const struct touched_pages *touched;
    // For each page: it lies within a block that was reached. Most pointers in an arena lead to such pages.
    // One more stands for all that is outside the heap.
    _Atomic bool *covered;

    const uintptr_t *goal, *goal_end; // the blocks that are asked about, from the first that is not marked

    struct blacklist *blacklist; // or NULL

    bool wide, failed;
    VECTOR(uintptr_t) queue, level;
    size_t queue_weight;

    size_t worker_count; // of those that have a set
    _Atomic size_t next_unit;
    struct worker workers[WORKERS_MAX];
};

static size_t weight_of(uintptr_t start) {
    struct span *span;
    return size_class_is_large(span_find(start, &span)) ? (size_t)span->units * LARGE_WEIGHT : 1;
}

// False if memory is short.
static bool add_worker(struct marker *marker) {
    struct worker *worker = &marker->workers[marker->worker_count];
    worker->marker = marker;
    if (!worker->unscanned) worker->unscanned = memory_map(marker->unit_count);
    if (!worker->unscanned || !marks_create(&worker->found)) return false;
    worker->known = worker->found;
    marker->worker_count++;
    return true;
}

static void set_wide(struct marker *marker, bool wide) {
    marker->wide = wide && (marker->worker_count || add_worker(marker));
    marker->workers->known = marker->wide ? marker->workers->found : marker->marks;
}

static NOINLINE void cover(struct marker *marker, struct range range) {
    size_t end = (range.end - page_map.base) / PAGE_BYTES_MIN;
    for (size_t page = (range.start - page_map.base + PAGE_BYTES_MIN - 1) / PAGE_BYTES_MIN; page < end;
         page++)
        atomic_store_explicit(&marker->covered[page], true, memory_order_relaxed);
}

ALWAYS_INLINE void add_found(struct worker *worker, const struct block *block, bool wide) {
    struct marker *marker = worker->marker;
    uintptr_t start = block->start;
    size_t bytes = UNLIKELY(size_class_is_large(block->class_id)) ? block->span->large_size
                                                                  : size_classes[block->class_id].slot_bytes;
    if (UNLIKELY(bytes >= PAGE_BYTES_MIN)) cover(marker, (struct range){start, start + bytes});
    if (wide) {
        marks_add(&worker->found, start);
        atomic_store_explicit(&worker->unscanned[(start - page_map.base) >> UNIT_SHIFT], true,
                              memory_order_release);
    } else if (marks_add(&marker->marks, start)) {
        marker->failed |= !VECTOR_PUSH(&marker->queue, start);
        marker->queue_weight += weight_of(start);
    }
}

// Most words that point to a known block point to its start, which needs no look-up. Nothing here waits for
// the bit before it, so all their cache misses overlap.
ALWAYS_INLINE uint64_t unknown_among(struct marks known, const uintptr_t *words, size_t count) {
    size_t heap_bytes = page_map.bytes;
    uint64_t unknown = 0;
    for (size_t i = count; i-- > 0;)
        unknown =
            2 * unknown + (LIKELY(words[i] - page_map.base < heap_bytes) && !marks_contain(&known, words[i]));
    return unknown;
}

// Whether a slot is allocated is asked later, when it has arrived: marking a free one does no harm.
ALWAYS_INLINE void resolve(struct worker *worker, bool wide) {
    size_t count = worker->candidate_count;
    worker->candidate_count = 0;
    for (size_t first = 0; first < count; first += 64) {
        const uintptr_t *words = worker->candidates + first;
        for (uint64_t bits = unknown_among(worker->known, words, MIN(count - first, 64)); bits;
             bits &= bits - 1) {
            struct block block;
            uintptr_t word = words[__builtin_ctzl(bits)];
            if (block_find(word, &block) && !marks_contain(&worker->known, block.start) &&
                block_is_kept_by(&block, word))
                add_found(worker, &block, wide);
        }
    }
}

static void resolve_candidates(struct worker *worker) {
    struct marker *marker = worker->marker;
    if (marker->wide) {
        resolve(worker, true);
        return;
    }
    resolve(worker, false);
    if (UNLIKELY(marker->queue_weight >= WIDE_FROM)) set_wide(marker, true);
}

struct collection {
    uintptr_t *end;
    uintptr_t bits; // where the marks would start if the heap began at address 0
};

ALWAYS_INLINE void prefetch_mark(const struct collection *collection, uintptr_t word) {
    __builtin_prefetch((const void *)(collection->bits + word / GRANULE / 8));
}

ALWAYS_INLINE void collect(uintptr_t place, void *argument) {
    struct collection *collection = argument;
    uintptr_t word = scan_word_at(place);
    prefetch_mark(collection, word);
    *collection->end++ = word;
}

ALWAYS_INLINE struct collection collection_of(struct worker *worker) {
    return (struct collection){worker->candidates + worker->candidate_count,
                               (uintptr_t)worker->known.bits - page_map.base / GRANULE / 8};
}

ALWAYS_INLINE void end_collection(struct worker *worker, const struct collection *collection) {
    worker->candidate_count = (size_t)(collection->end - worker->candidates);
    if (worker->candidate_count >= CANDIDATES_ENOUGH) resolve_candidates(worker);
}

static void add_candidates(const uintptr_t *places, size_t count, void *argument) {
    struct worker *worker = argument;
    const _Atomic bool *covered = worker->marker->covered;
    uintptr_t base = page_map.base;
    size_t heap_bytes = worker->marker->unit_count << UNIT_SHIFT;
    struct collection collection = collection_of(worker);
    const uintptr_t *first = collection.end;
    for (size_t i = 0; i < count; i++) {
        uintptr_t word = *collection.end = scan_word_at(places[i]);
        collection.end += !atomic_load_explicit(&covered[MIN(word - base, heap_bytes) / PAGE_BYTES_MIN],
                                                memory_order_relaxed);
    }
    for (const uintptr_t *word = first; word != collection.end; word++) prefetch_mark(&collection, *word);
    end_collection(worker, &collection);
}

static NOINLINE void scan_long_block(struct worker *worker, uintptr_t start) {
    struct block block;
    if (!block_find(start, &block)) return;
    worker->scanned += weight_of(start) - 1;
    block_scan(worker->marker->touched, &block, add_candidates, worker);
}

// Some candidates may be left unresolved.
static void scan_blocks(struct worker *worker, const uintptr_t *starts, size_t count) {
    const struct scan_filter filter = scan_filter_now();
    for (size_t i = 1; i < MIN(count, PREFETCH_DEPTH); i++) __builtin_prefetch((const void *)starts[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DEPTH < count) __builtin_prefetch((const void *)starts[i + PREFETCH_DEPTH]);
        struct block block;
        uint32_t word = block_find_small(starts[i], &block) ? block_word(&block) : WORD_NOTED;
        if (UNLIKELY(word & WORD_NOTED || size_classes[block.class_id].slot_bytes > INLINE_BYTES_MAX)) {
            scan_long_block(worker, starts[i]);
        } else if (LIKELY(word)) {
            size_t size = slot_block_size(&size_classes[block.class_id], block.word, word);
            struct collection collection = collection_of(worker);
            scan_readable(&filter, (struct range){starts[i], starts[i] + size}, collect, &collection);
            end_collection(worker, &collection);
        }
    }
}

static bool goal_is_met(struct marker *marker) {
    while (marker->goal != marker->goal_end && marks_contain(&marker->marks, *marker->goal)) marker->goal++;
    return marker->goal && marker->goal == marker->goal_end;
}

static void follow_queue(struct marker *marker) {
    for (resolve_candidates(marker->workers); marker->queue.count && !goal_is_met(marker);
         resolve_candidates(marker->workers)) {
        __typeof__(marker->queue) level = marker->queue;
        marker->queue = marker->level;
        marker->level = level;
        marker->queue.count = marker->queue_weight = 0;
        scan_blocks(marker->workers, level.items, level.count);
    }
}

// Marks what any worker has found in the unit, and lists the blocks that were not marked before.
static size_t take_from_unit(struct marker *marker, size_t unit, uintptr_t *starts) {
    size_t count = 0;
    for (struct worker *worker = marker->workers; worker < marker->workers + marker->worker_count; worker++) {
        if (!worker->unscanned[unit] || !atomic_exchange(&worker->unscanned[unit], false)) continue;
        for (size_t index = unit * MARK_WORDS_PER_UNIT; index < (unit + 1) * MARK_WORDS_PER_UNIT; index++) {
            uint64_t fresh =
                __atomic_load_n(&worker->found.bits[index], __ATOMIC_RELAXED) & ~marker->marks.bits[index];
            if (!fresh) continue;
            marker->marks.bits[index] |= fresh;
            for (; fresh; fresh &= fresh - 1)
                starts[count++] = page_map.base + (index * 64 + (size_t)__builtin_ctzl(fresh)) * GRANULE;
        }
    }
    return count;
}

// Returns the first of the next few units for a worker to scan. Most of a spilled heap is skipped here.
static size_t claim_units(struct marker *marker) {
    size_t from = marker->next_unit;
    size_t first;
    do {
        if (from >= marker->unit_count) return marker->unit_count;
        first = MIN(from + UNITS_PER_SEARCH, marker->unit_count);
        for (size_t i = 0; i < marker->worker_count; i++) {
            const char *flags = (const char *)marker->workers[i].unscanned;
            const char *flag = memchr(flags + from, true, first - from);
            if (flag) first = (size_t)(flag - flags);
        }
    } while (!atomic_compare_exchange_weak(&marker->next_unit, &from, first + UNITS_PER_CLAIM));
    return first;
}

// One worker's share of a pass over the heap.
static void scan_share(void *argument) {
    struct worker *worker = argument;
    struct marker *marker = worker->marker;
    uintptr_t starts[UNIT_BYTES / GRANULE];
    for (size_t first; (first = claim_units(marker)) < marker->unit_count;) {
        for (size_t unit = first; unit < MIN(first + UNITS_PER_CLAIM, marker->unit_count); unit++) {
            size_t count = take_from_unit(marker, unit, starts);
            worker->scanned += count;
            if (count) scan_blocks(worker, starts, count);
        }
    }
    resolve_candidates(worker);
}

// Returns the weight of the blocks that it scanned.
static size_t make_pass(struct marker *marker, size_t worker_count) {
    marker->next_unit = 0;
    for (size_t i = 1; i < worker_count; i++)
        helper_start(&marker->workers[i].helper, HELPER_THREAD, scan_share, &marker->workers[i]);
    scan_share(marker->workers);
    size_t scanned = 0;
    for (size_t i = 0; i < worker_count; i++) {
        helper_join(&marker->workers[i].helper);
        scanned += marker->workers[i].scanned;
        marker->workers[i].scanned = 0;
    }
    return scanned;
}

bool marker_finish(struct marker *marker, unsigned cores) {
    size_t wanted = MIN(MIN(cores, WORKERS_MAX), heap_bytes_in_use / BYTES_PER_WORKER);
    for (follow_queue(marker); marker->wide && !goal_is_met(marker); follow_queue(marker)) {
        while (marker->worker_count < wanted && add_worker(marker)) continue;
        while (make_pass(marker, marker->worker_count) >= WIDE_FROM)
            if (goal_is_met(marker)) return true;
        // What the last pass found is scanned by one more, whose own finds go to the queue.
        set_wide(marker, false);
        make_pass(marker, 1);
    }
    return !marker->failed;
}

struct marker *marker_create(const struct touched_pages *touched) {
    struct marker *marker = memory_map(sizeof *marker + page_map.bytes / PAGE_BYTES_MIN + 1);
    if (!marker || !marks_create(&marker->marks)) {
        memory_unmap(marker);
        return NULL;
    }
    marker->touched = touched;
    marker->covered = (_Atomic bool *)(marker + 1);
    marker->covered[page_map.bytes / PAGE_BYTES_MIN] = true;
    marker->unit_count = page_map.bytes >> UNIT_SHIFT;
    marker->workers->marker = marker;
    set_wide(marker, false);
    return marker;
}

void marker_destroy(struct marker *marker) {
    if (!marker) return;
    for (size_t i = 0; i < MIN(marker->worker_count + 1, WORKERS_MAX); i++) {
        marks_destroy(&marker->workers[i].found);
        memory_unmap((void *)marker->workers[i].unscanned);
    }
    VECTOR_FREE(&marker->queue);
    VECTOR_FREE(&marker->level);
    marks_destroy(&marker->marks);
    memory_unmap(marker);
}

void marker_set_goal(struct marker *marker, const uintptr_t *starts, size_t count) {
    marker->goal = starts;
    marker->goal_end = starts + count;
}

void marker_set_blacklist(struct marker *marker, struct blacklist *list) {
    marker->blacklist = list;
}

static void add_and_blacklist(const uintptr_t *places, size_t count, void *argument) {
    const struct worker *worker = argument;
    uintptr_t end = heap_range().end;
    for (size_t i = 0; i < count; i++)
        if (scan_word_at(places[i]) >= end) blacklist_add(worker->marker->blacklist, scan_word_at(places[i]));
    add_candidates(places, count, argument);
}

void marker_add_range(struct marker *marker, struct range range) {
    scan_range(range, marker->blacklist ? add_and_blacklist : add_candidates, marker->workers);
}

void marker_add_word(struct marker *marker, uintptr_t word) {
    uintptr_t place = (uintptr_t)&word;
    add_candidates(&place, 1, marker->workers);
}

void marker_add_contents(struct marker *marker, const struct block *block) {
    block_scan(marker->touched, block, add_candidates, marker->workers);
}

void marker_add_unscanned(struct marker *marker, uintptr_t address) {
    struct block block;
    if (block_find(address, &block)) marks_add(&marker->marks, block.start);
}

const struct marks *marker_marks(const struct marker *marker) {
    return &marker->marks;
}
