#include "reclaim/spill.h"

#include "base/notice.h"
#include "base/options.h"
#include "heap/heap.h"
#include "heap/pages.h"
#include "os/invariant.h"
#include "os/syscall.h"
#include "procfs/mappings.h"
#include "reclaim/sites.h"
#include "reclaim/spill_file.h"
#include "reclaim/spill_swap.h"

#include <sys/mman.h>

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

static bool is_file_backed(struct range range) {
    return heap_contains(range.start) && !range_is_empty(range) && pages_any_file_backed(range);
}

static bool is_taken(struct spill *spill, struct range range) {
    while (spill->sealed_passed < sealed.count && sealed.items[spill->sealed_passed].end <= range.start)
        spill->sealed_passed++;
    return is_file_backed(range) || pages_any_customized(range) ||
           (spill->sealed_passed < sealed.count && ranges_overlap(sealed.items[spill->sealed_passed], range));
}

// A short gap, such as a span that is still filling, goes along: it would cost a mapping to leave it.
// Among the spans that are segregated, it is likely to be garbage soon.
void spill_propose(struct spill *spill, struct range span, bool segregated) {
    run_vector *runs = &spill->proposed;
    if (!VECTOR_RESERVE(runs, runs->count + 1) || !runs->items) return;
    struct range *last = runs->count ? &runs->items[runs->count - 1] : NULL;
    size_t gap_max =
        segregated || !last ? GAP_BYTES_MAX : MIN(range_length(*last) / 4 + UNIT_BYTES, GAP_BYTES_MAX);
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
    return range_length(run) >= least;
}

// `bytes` are on their way to a file already.
static void seal_proposed(struct spill *spill, size_t bytes) {
    VECTOR_EACH (run, &spill->proposed) {
        size_t runs_before = runs_mapped + spill->runs.count + sealed.count;
        if (!is_worth_a_mapping(*run, runs_before)) continue;
        size_t used = reclaim_stats.spilled_bytes + bytes;
        size_t room = options.spill_limit ? options.spill_limit - MIN(options.spill_limit, used) : SIZE_MAX;
        if (runs_before >= RUNS_MAX || room < range_length(*run))
            spill_give_notice(room < range_length(*run) ? "the spill limit is reached"
                                                        : "there are too many mappings");
        if (runs_before >= RUNS_MAX || room < RUN_BYTES_MIN) return;
        run->end = run->start + MIN(range_length(*run), ROUND_DOWN(room, UNIT_BYTES));
        bytes += range_length(*run);
        if (VECTOR_PUSH(&sealed, *run)) central_seal(*run);
    }
}

bool spill_prepare(struct spill *spill) {
    size_t bytes = 0;
    spill->runs = sealed;
    sealed = (run_vector){0};
    VECTOR_EACH (run, &spill->runs) bytes += range_length(*run);
    seal_proposed(spill, bytes);
    spill->reservation = bytes ? memory_map(bytes) : NULL;
    spill->staging = (struct range){(uintptr_t)spill->reservation, (uintptr_t)spill->reservation + bytes};
    return spill->reservation != NULL;
}

bool spill_is_waiting(void) {
    return sealed.count != 0;
}

static void note_if_customized(const struct mapping *mapping, void *argument) {
    struct spill *spill = argument;
    struct range part = range_clip(mapping->range, heap_range());
    if (!(mapping->details & DETAIL_CUSTOMIZED) || range_is_empty(part) || pages_is_all_customized(part))
        return;
    if (spill->customized_count == COUNT_OF(spill->customized))
        spill->customized[spill->customized_count - 1].end = part.end;
    else
        spill->customized[spill->customized_count++] = part;
}

// The wrappers do not see a raw system call, so the kernel is asked too, here where no thread waits for it.
void spill_write(void *argument) {
    struct spill *spill = argument;
    if (mappings_each_detailed(note_if_customized, spill) != 0) {
        spill->fault = "the process's mappings cannot be read";
        return;
    }
    spill->fault = spill_file_write(spill->runs.items, spill->runs.count, spill->staging);
    spill->written = !spill->fault;
}

static struct range next_slice(const struct spill *spill) {
    struct range run = spill->runs.items[spill->next_run];
    run.start += spill->next_offset;
    return (struct range){run.start, MIN(run.end, run.start + SLICE_BYTES)};
}

bool spill_next_slice(struct spill *spill) {
    while (spill->customized_count) pages_note_customized(spill->customized[--spill->customized_count]);
    if (!spill->written) spill_give_notice(spill->fault ? spill->fault : "the writer was cut short");
    if (!spill->written || spill->next_run == spill->runs.count) return false;
    // So that the stop does not wait for page faults.
    SYSCALL(madvise, spill->staging.start, range_length(next_slice(spill)), MADV_POPULATE_READ);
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
    pages_note_file_backed(slice, true);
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
    spill->next_offset = ends_run ? 0 : spill->next_offset + range_length(slice);
    spill->next_run += ends_run;
    spill->staging.start += range_length(slice);
    spill->committed = (struct range){0};
    const char *obstacle = world ? spill_swap_obstacle(world, slice) : "";
    if (obstacle && *obstacle) spill_give_notice(obstacle);
    if (obstacle) return;
    // A span that emptied has left the seal, and its units may be in use again.
    central_seal(slice);
    if (!spill_swap_out(slice, staged)) return;
    INVARIANT(world->complete && !pages_any_customized(slice));
    retire_spans(slice);
    spill->committed = slice;
    runs_mapped += !continues;
    reclaim_stats.spilled_bytes += range_length(slice);
}

void spill_evict(const struct spill *spill) {
    // Pages at the end of the slice before may have been shared with this one, or read again.
    struct range pages = {spill->committed.start - SLICE_BYTES, spill->committed.end};
    if (!is_file_backed((struct range){pages.start, pages.start + 1})) pages.start = spill->committed.start;
    if (spill->committed.end) SYSCALL(madvise, pages.start, range_length(pages), MADV_PAGEOUT);
}

void spill_free(struct spill *spill) {
    memory_unmap(spill->reservation);
    VECTOR_FREE(&spill->runs);
    VECTOR_FREE(&spill->proposed);
    *spill = (struct spill){0};
}
