#include "roots/roots.h"

#include "heap/pages.h"
#include "libc/linkage.h"
#include "os/fault.h"
#include "os/syscall.h"
#include "roots/declared.h"
#include "roots/kernel.h"
#include "roots/shared_memory.h"

#include <errno.h>
#include <sys/mman.h>

// Without PAGEMAP_SCAN, asking about each page of a larger mapping takes longer than reading the details.
#define PROBED_BYTES_MAX (4UL << 30)

extern HIDDEN const char __ehdr_start[], _end[]; // the library, as its linker sees it

static bool is_memory(const struct mapping *mapping) {
    return mapping->kind != MAPPING_DEVICE && mapping->kind != MAPPING_KERNEL_QUEUE;
}

bool roots_may_scan(const struct mapping *mapping) {
    return is_memory(mapping) && !mapping->shared;
}

static long protect(const struct mapping *mapping, int protection) {
    return SYSCALL(mprotect, mapping->range.start, mapping->range.end - mapping->range.start, protection);
}

static void open_to_read(struct roots *roots, struct mapping *mapping) {
    if (mapping->protection & PROT_READ || mapping->opened) return;
    mapping->opened = protect(mapping, mapping->protection | PROT_READ) == 0;
    if (!mapping->opened) roots->gaps |= LEAKS_GAP_MEMORY;
}

static bool is_own(const struct roots *roots, const struct mapping *mapping) {
    VECTOR_EACH (own, &roots->mappings.own)
        if (own->start == mapping->range.start) return true;
    return false;
}

struct copy {
    struct roots *roots;
    struct mapping *mapping;
};

// A pointer may straddle the start of the range.
static void copy_range(struct range range, void *argument) {
    const struct copy *copy = argument;
    struct range whole = copy->mapping->range;
    open_to_read(copy->roots, copy->mapping);
    bool follows_page = range.start != whole.start &&
                        !range_is_empty(resident_pages_next((struct range){range.start - 1, range.start}));
    if (follows_page) range.start -= POINTER_BYTES - 1;
    root_words_add_range(&copy->roots->words, range, LEAKS_ROOT_MAPPING, whole.start);
}

static void copy_uninherited(struct copy *copy) {
    const struct mapping *mapping = copy->mapping;
    if (mapping->details & DETAIL_SWAPPED) copy_range(mapping->range, copy);
    if (mapping->details & DETAIL_SWAPPED || !(mapping->details & DETAIL_WRITTEN)) return;
    for (struct range rest = mapping->range, run; !range_is_empty(run = resident_pages_next(rest));
         rest.start = run.end)
        copy_range(run, copy);
}

bool roots_has_copied_out(const struct roots *roots, const struct mapping *mapping) {
    return roots->copies_uninherited && mapping->details & DETAIL_UNINHERITED &&
           !ranges_overlap(mapping->range, heap_range());
}

static void capture_mapping(struct roots *roots, struct mapping *mapping) {
    struct copy copy = {roots, mapping};
    if (mapping->kind == MAPPING_KERNEL_QUEUE) {
        roots->gaps |= LEAKS_GAP_KERNEL_QUEUE;
    } else if (mapping->kind == MAPPING_DEVICE) {
        if (mapping->protection & PROT_WRITE && !declared_covers(mapping->range))
            roots->gaps |= LEAKS_GAP_MEMORY;
    } else if (mapping->details & DETAIL_WATCHED) {
        // Its missing pages have contents that only the program knows. A clone would wait for the program
        // too.
        roots->gaps |= LEAKS_GAP_MEMORY;
        roots->has_watched_memory = roots->must_stay_in_place = true;
    } else if (mapping->shared) {
        if (!is_own(roots, mapping) &&
            !shared_memory_each_range(&roots->mappings, mapping, copy_range, &copy))
            roots->gaps |= LEAKS_GAP_MEMORY;
    } else if (roots_has_copied_out(roots, mapping)) {
        copy_uninherited(&copy);
    } else if (mapping->details & DETAIL_UNINHERITED) {
        roots->must_stay_in_place = true;
    }
}

long roots_capture(struct roots *roots, const struct world *world) {
    long result = mappings_read(&roots->mappings);
    if (result != 0) return result;
    fault_guard_begin();
    // Before any memory: a parked reader may yet move a pointer from a pipe into its buffer.
    struct kernel_roots kernel = kernel_roots_capture(&roots->words, world);
    roots->gaps = kernel.gaps | (world->complete ? 0 : LEAKS_GAP_THREAD);
    if ((kernel.may_have_userfaultfd || roots->copies_uninherited) && !mappings_add_details(&roots->mappings))
        roots->must_stay_in_place = roots->has_watched_memory = true;
    bool complete = thread_roots_capture(&roots->threads, &roots->words, world, &roots->mappings);
    declared_capture(&roots->words);
    VECTOR_EACH (mapping, &roots->mappings.list) capture_mapping(roots, mapping);
    fault_guard_end();
    return complete && !roots->words.failed ? 0 : -ENOMEM;
}

static bool is_scanned(const struct roots *roots, const struct mapping *mapping) {
    return roots_may_scan(mapping) && mapping_may_be(mapping, DETAIL_WRITTEN) &&
           !roots_has_copied_out(roots, mapping);
}

// Without the page map, a file's own pages cannot be told from those that the program wrote.
static bool needs_details(const struct roots *roots) {
    if (roots->touched.pagemap < 0) return true;
    VECTOR_EACH (mapping, &roots->mappings.list)
        if (!roots->touched.can_search && range_length(mapping->range) > PROBED_BYTES_MAX) return true;
    return false;
}

static size_t untouched_foreign_bytes(const struct roots *roots, const struct mapping *mapping) {
    size_t others = mapping->resident_bytes;
    if (ranges_overlap(heap_range(), mapping->range))
        others += range_length(range_clip(heap_range(), mapping->range));
    VECTOR_EACH (own, &roots->mappings.own)
        if (ranges_overlap(*own, mapping->range)) others += range_length(range_clip(*own, mapping->range));
    return range_length(mapping->range) - MIN(range_length(mapping->range), others);
}

static void leave_out_if_too_sparse(struct roots *roots, struct mapping *mapping) {
    if (roots->touched.pagemap >= 0 || !is_scanned(roots, mapping) ||
        range_length(mapping->range) <= BYTES_READ_BLINDLY_MAX ||
        untouched_foreign_bytes(roots, mapping) <= BYTES_READ_BLINDLY_MAX || residence_is_shown())
        return;
    mapping->details = DETAIL_KNOWN; // and not written, so that no scan visits it
    roots->gaps |= LEAKS_GAP_MEMORY;
}

// An inaccessible mapping is opened only if it holds anything.
static void open_if_touched(struct roots *roots, struct mapping *mapping) {
    if (!(mapping->protection & PROT_READ) && is_scanned(roots, mapping) &&
        !range_is_empty(
            touched_pages_next(&roots->touched, mapping->range, mapping->details & DETAIL_SWAPPED)))
        open_to_read(roots, mapping);
}

struct visitor {
    struct roots *roots;
    void (*visit)(struct range range, void *argument);
    void *argument;
};

static void visit_outside_heap(const struct visitor *visitor, struct range range, bool may_be_swapped) {
    for (struct range part; range.start < range.end; range.start = part.end) {
        part = pages_next_foreign(range);
        if (range_is_empty(part)) return;
        for (struct range run = {0}; scan_next_touched(&visitor->roots->touched, part, may_be_swapped, &run);)
            visitor->visit(run, visitor->argument);
    }
}

void roots_each_range(struct roots *roots, void (*visit)(struct range range, void *argument),
                      void *argument) {
    struct visitor visitor = {roots, visit, argument};
    const struct range *excluded = roots->mappings.own.items;
    const struct range *last = excluded + roots->mappings.own.count;
    VECTOR_EACH (mapping, &roots->mappings.list) {
        if (!is_scanned(roots, mapping) || !(mapping->protection & PROT_READ || mapping->opened)) continue;
        for (struct range rest = mapping->range; !range_is_empty(rest);) {
            while (excluded < last && (excluded->end <= rest.start || range_is_empty(*excluded))) excluded++;
            struct range next = excluded < last ? *excluded : (struct range){rest.end, rest.end};
            visit_outside_heap(&visitor, (struct range){rest.start, MIN(next.start, rest.end)},
                               mapping_may_be(mapping, DETAIL_SWAPPED));
            rest.start = next.end;
        }
    }
}

// The list of the library's memory becomes that of all which is not scanned.
static bool list_exclusions(struct roots *roots) {
    bool complete =
        thread_roots_trim(&roots->threads) && VECTOR_PUSH(&roots->mappings.own, linkage_rewritten) &&
        VECTOR_PUSH(&roots->mappings.own, (struct range){(uintptr_t)__ehdr_start, (uintptr_t)_end});
    VECTOR_EACH (dead, &roots->threads.dead) complete &= VECTOR_PUSH(&roots->mappings.own, *dead);
    VECTOR_SORT(&roots->mappings.own);
    return complete;
}

static void mark_range(struct range range, void *argument) {
    struct roots *roots = argument;
    roots->bytes_scanned += range.end - range.start;
    marker_add_range(roots->marker, range);
}

static void keep_unscanned(const uintptr_t *places, size_t count, void *marker) {
    for (size_t i = 0; i < count; i++) marker_add_unscanned(marker, scan_word_at(places[i]));
}

bool roots_mark(struct roots *roots, unsigned cores) {
    touched_pages_open(&roots->touched);
    roots->touched.must_be_asked = roots->has_watched_memory;
    roots->marking_began = true;
    if (needs_details(roots) && !mappings_add_details(&roots->mappings) && roots->touched.swap_in_use)
        roots->gaps |= LEAKS_GAP_MEMORY;
    roots->marker = marker_create(&roots->touched);
    if (!roots->marker || !list_exclusions(roots)) return false;
    if (roots->goal.count) marker_set_goal(roots->marker, roots->goal.items, roots->goal.count);
    marker_set_blacklist(roots->marker, roots->blacklist);
    VECTOR_EACH (mapping, &roots->mappings.list) {
        leave_out_if_too_sparse(roots, mapping);
        open_if_touched(roots, mapping);
    }
    VECTOR_EACH (root, &roots->words.list) marker_add_word(roots->marker, root->word);
    roots_each_range(roots, mark_range, roots);
    if (!marker_finish(roots->marker, cores)) return false;
    VECTOR_EACH (table, &roots->threads.dead_tables) {
        struct block block;
        if (!block_find(*table, &block)) continue;
        marker_add_unscanned(roots->marker, block.start);
        block_scan(&roots->touched, &block, keep_unscanned, roots->marker);
    }
    return true;
}

void roots_free(struct roots *roots) {
    VECTOR_EACH (mapping, &roots->mappings.list)
        if (mapping->opened) protect(mapping, mapping->protection);
    marker_destroy(roots->marker);
    if (roots->marking_began) touched_pages_close(&roots->touched);
    thread_roots_free(&roots->threads);
    VECTOR_FREE(&roots->words.list);
    VECTOR_FREE(&roots->goal);
    mappings_free(&roots->mappings);
}
