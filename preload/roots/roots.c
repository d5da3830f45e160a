#include "roots/roots.h"

#include "heap/pages.h"
#include "os/fault.h"
#include "os/syscall.h"
#include "roots/declared.h"
#include "roots/kernel.h"

#include <errno.h>
#include <sys/mman.h>

// Of a larger file, only what is in memory is read.
enum { SHARED_FILE_BYTES_MAX = 64 << 20 };

extern HIDDEN const char __ehdr_start[], _end[]; // the library, as its linker sees it

static bool could_hold_pointers(const struct mapping *mapping) {
    if (mapping->kind == MAPPING_DEVICE || mapping->kind == MAPPING_KERNEL_QUEUE) return false;
    if (mapping->kind != MAPPING_FILE || mapping->protection & PROT_WRITE) return true;
    return !mapping->shared && !(mapping->protection & PROT_EXEC);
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

static void copy_out(struct roots *roots, struct mapping *mapping) {
    struct range rest = mapping->range;
    bool whole = mapping->kind != MAPPING_SHARED_MEMORY && rest.end - rest.start <= SHARED_FILE_BYTES_MAX;
    for (struct range run; !range_is_empty(run = whole ? rest : resident_pages_next(rest));
         rest.start = run.end) {
        open_to_read(roots, mapping);
        if (run.start == rest.start && run.start != mapping->range.start) run.start -= POINTER_BYTES - 1;
        root_words_add_range(&roots->words, run, LEAKS_ROOT_MAPPING, mapping->range.start);
    }
}

static bool is_copied_out(const struct mapping *mapping) {
    return mapping->shared || (declared_allow_snapshot() && declared_is_uninherited(mapping->range));
}

long roots_capture(struct roots *roots, const struct world *world) {
    long result = mappings_read(&roots->mappings);
    if (result != 0) return result;
    fault_guard_begin();
    // Before any memory: a parked reader may yet move a pointer from a pipe into its buffer.
    roots->gaps = kernel_roots_capture(&roots->words, world_find(world, world->self)) |
                  (world->complete ? 0 : LEAKS_GAP_THREAD);
    bool complete = thread_roots_capture(&roots->threads, &roots->words, world, &roots->mappings);
    declared_capture(&roots->words);
    VECTOR_EACH (mapping, &roots->mappings.list) {
        if (mapping->kind == MAPPING_KERNEL_QUEUE) roots->gaps |= LEAKS_GAP_KERNEL_QUEUE;
        if (could_hold_pointers(mapping) && is_copied_out(mapping) && !is_own(roots, mapping))
            copy_out(roots, mapping);
    }
    fault_guard_end();
    return complete && !roots->words.failed ? 0 : -ENOMEM;
}

static bool is_scanned(const struct roots *roots, const struct mapping *mapping) {
    // Without the page map, a file's own pages cannot be told from those that the program wrote.
    if (roots->touched.pagemap < 0 && mapping->kind == MAPPING_FILE && !(mapping->protection & PROT_WRITE))
        return false;
    return could_hold_pointers(mapping) && !is_copied_out(mapping);
}

struct visitor {
    struct roots *roots;
    void (*visit)(struct range range, void *argument);
    void *argument;
};

static void visit_outside_heap(const struct visitor *visitor, struct range range, bool readable) {
    for (struct range part; range.start < range.end; range.start = part.end) {
        part = pages_next_foreign(range);
        if (range_is_empty(part)) return;
        for (struct range run = {0}; scan_next_touched(&visitor->roots->touched, part, readable, &run);)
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
                               !mapping->opened);
            rest.start = next.end;
        }
    }
}

// The list of the library's memory becomes that of all which is not scanned.
static bool list_exclusions(struct roots *roots) {
    bool complete =
        thread_roots_trim(&roots->threads) &&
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
    roots->marking_began = true;
    roots->marker = marker_create(&roots->touched);
    if (!roots->marker || !list_exclusions(roots)) return false;
    if (roots->goal.count) marker_set_goal(roots->marker, roots->goal.items, roots->goal.count);
    VECTOR_EACH (mapping, &roots->mappings.list) {
        if (!(mapping->protection & PROT_READ) && is_scanned(roots, mapping) &&
            !range_is_empty(touched_pages_next(&roots->touched, mapping->range, false)))
            open_to_read(roots, mapping);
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
