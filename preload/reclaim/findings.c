#include "reclaim/findings.h"

#include "heap/heap.h"
#include "heap/notes.h"
#include "heap/pages.h"
#include "heap/site_counts.h"
#include "os/clock.h"
#include "os/fault.h"

struct findings *findings_create(void) {
    size_t most_per_unit = span_finding_bytes(size_class_of(0));
    struct findings *findings =
        memory_map_shared(sizeof *findings + notes.count * sizeof(struct note_finding) +
                          (pages_in_spans() / UNIT_BYTES + 1) * most_per_unit);
    if (findings) findings->notes_clock = ++notes_clock;
    return findings;
}

static void keep_if_exempt(const struct block *block, uint32_t word, void *marker) {
    const struct site_counts *counts = table_find(&counted_sites, word_site(word));
    if (counts && counts->exempt) marker_add_word(marker, block->start);
}

// The program hides pointers to these blocks, and may reach others through them.
static bool mark_exempt_sites(struct marker *marker, unsigned cores) {
    TABLE_EACH (const struct site_counts, counts, &counted_sites) {
        if (!counts->exempt) continue;
        heap_each_block(keep_if_exempt, marker);
        return marker_finish(marker, cores);
    }
    return true;
}

static bool find_notes(struct findings *findings, struct marker *marker, unsigned cores) {
    TABLE_EACH (const struct note, note, &notes) {
        if ((note->weaks || note->finalizer) && !marks_contain(marker_marks(marker), note->block))
            findings->notes[findings->note_count++].block = note->block;
    }
    if (!findings->note_count) return true;
    struct note_finding *end = findings->notes + findings->note_count;
    for (const struct note_finding *found = findings->notes; found < end; found++) {
        struct block block;
        if (block_find(found->block, &block)) marker_add_contents(marker, &block);
    }
    if (!marker_finish(marker, cores)) return false;
    for (struct note_finding *found = findings->notes; found < end; found++) {
        found->held_by_another = marks_contain(marker_marks(marker), found->block);
        marker_add_unscanned(marker, found->block);
    }
    return true;
}

// Blocks that were inherited through fork are the parent's to report, so they are left alone.
static void find_in_span(struct findings *findings, const struct marks *marks, struct span *span,
                         unsigned class_id) {
    struct span_finding *found = findings_span_at(findings, findings->span_bytes);
    uint64_t any = 0;
    for (size_t first = 0, count = span_slot_count(class_id); first < count; first += 64) {
        uint64_t unreachable = 0;
        uint64_t revived = 0;
        for (size_t slot = first; slot < MIN(first + 64, count); slot++) {
            struct block block = span_block(span, class_id, slot);
            uint32_t word = block_word(&block);
            bool marked = marks_contain(marks, block.start);
            unreachable |= (uint64_t)(!marked & (word != 0) & ((word & WORD_FORK_LEVEL) == heap_fork_level))
                           << slot % 64;
            revived |= (uint64_t)(marked & ((word & WORD_SUSPECT) != 0)) << slot % 64;
        }
        found->slots[first / 64].unreachable = unreachable;
        found->slots[first / 64].revived = revived;
        any |= unreachable | revived;
    }
    found->span = span;
    found->bytes = (size_t)span->units << UNIT_SHIFT;
    found->class_id = class_id;
    if (any) findings->span_bytes += span_finding_bytes(class_id);
}

void findings_fill(struct findings *findings, struct roots *roots, unsigned cores) {
    uint64_t began = clock_now();
    roots->blacklist = &findings->blacklist;
    fault_guard_begin();
    bool marked = roots_mark(roots, cores) && !roots->gaps && mark_exempt_sites(roots->marker, cores) &&
                  find_notes(findings, roots->marker, cores);
    fault_guard_end();
    for (struct span_walk walk = {.filter = SPANS_IN_MEMORY}; marked && pages_next_span(&walk);)
        find_in_span(findings, marker_marks(roots->marker), walk.span, walk.class_id);
    findings->root_bytes = roots->bytes_scanned;
    findings->mark_ns = clock_now() - began;
    findings->complete = marked;
}
