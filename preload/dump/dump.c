#include "dump/dump.h"

#include "dump/graph.h"
#include "heap/heap.h"
#include "heap/notes.h"
#include "heap/pages.h"
#include "heap/site_counts.h"
#include "mark/lost_groups.h"
#include "os/clock.h"
#include "os/fault.h"

#include <errno.h>

enum { GOAL_BLOCKS_MAX = 1 << 16 };

struct census {
    struct dump *dump;
    const struct marks *marks;
    struct catalog catalog;
    struct block_graph lost, reachable;
};

static void start_file(struct dump *dump) {
    VECTOR_FREE(&dump->writer.bytes);
    dump->writer = (struct writer){0};
    dump->process.time_ns = clock_since_epoch();
    writer_add_record(&dump->writer, LEAKS_PROCESS, &dump->process, sizeof dump->process);
    writer_append(&dump->writer, dump->command, dump->command_size);
}

void dump_outcome(struct dump *dump, enum leaks_outcome outcome, int detail) {
    dump->process.outcome = outcome;
    dump->process.detail = detail;
    dump->lost = (struct leaks_amount){0};
    dump->has_news = outcome >= LEAKS_KILLED;
    start_file(dump);
    writer_finish(&dump->writer);
}

// A forked child reports only what it allocated itself. Suspects that were spilled count as reclaimed.
static void count_span(struct census *census, struct span *span, unsigned class_id) {
    struct dump *dump = census->dump;
    uint32_t not_lost =
        (pages_is_spilled(span) ? WORD_SUSPECT : 0U) | (dump->scope_only ? WORD_OUT_OF_SCOPE : 0U);
    for (size_t slot = 0, count = span_slot_count(class_id); slot < count; slot++) {
        struct block block = span_block(span, class_id, slot);
        uint32_t word = block_word(&block);
        if (!word) continue;
        if (marks_contain(census->marks, block.start)) {
            if (dump->with_graph) block_graph_add(&census->reachable, block.start);
            if (dump->with_reachable)
                amount_add(&catalog_site(&census->catalog, word_site(word))->reachable, 1,
                           block_size(&block, word));
        } else if ((word & (WORD_FORK_LEVEL | not_lost)) == heap_fork_level) {
            block_graph_add(&census->lost, block.start);
            amount_add(&dump->lost, 1, block_size(&block, word));
        }
    }
}

static void write_groups(struct census *census, const struct touched_pages *touched) {
    struct writer *writer = &census->dump->writer;
    struct lost_groups folded = {0};
    writer->failed |=
        !block_graph_connect(&census->lost, touched) || !lost_groups_fold(&census->lost, &folded);
    writer_open_record(writer, LEAKS_GROUPS);
    VECTOR_EACH (entry, &folded.groups) {
        struct block example;
        entry->group.site = catalog_site_index(&census->catalog, entry->group.site);
        entry->group.type = block_find(entry->example, &example)
                                ? catalog_type_index(&census->catalog, &example)
                                : LEAKS_NONE;
        writer_append(writer, &entry->group, sizeof entry->group);
    }
    WRITER_ADD_VECTOR(writer, LEAKS_GROUP_EDGES, &folded.edges);
    lost_groups_free(&folded);
}

static void write_counts(struct census *census) {
    struct dump *dump = census->dump;
    writer_open_record(&dump->writer, LEAKS_MISUSES);
    TABLE_EACH (const struct site_counts, counts, &counted_sites) {
        stack_id id = (stack_id)counts->site;
        for (uint32_t kind = LEAKS_DOUBLE_FREE; kind < COUNT_OF(counts->misuses); kind++) {
            if (!counts->misuses[kind]) continue;
            struct leaks_misuse misuse = {kind, catalog_site_index(&census->catalog, id),
                                          counts->misuses[kind]};
            writer_append(&dump->writer, &misuse, sizeof misuse);
            dump->has_news = true;
        }
        if (!counts->reclaimed.blocks && !counts->temporaries.blocks) continue;
        struct leaks_site *site = catalog_site(&census->catalog, id);
        site->reclaimed = counts->reclaimed;
        site->temporaries = counts->temporaries;
        site->allocations = counts->allocations;
        dump->has_news = true;
    }
}

static void write_census(struct census *census, struct roots *roots) {
    struct dump *dump = census->dump;
    struct writer *writer = &dump->writer;
    census->catalog.omits_types = roots && roots->touched.must_be_asked;
    census->marks = roots ? marker_marks(roots->marker) : NULL;
    for (struct span_walk walk = {.filter = SPANS_NOT_WRITTEN_OFF}; roots && pages_next_span(&walk);)
        count_span(census, walk.span, walk.class_id);
    dump->has_news = dump->lost.blocks || dump->stats;
    // More roots could only have found fewer leaks.
    bool any_lost = roots && dump->lost.blocks;
    dump->process.gaps = any_lost ? roots->gaps : 0;
    start_file(dump);
    if (any_lost) write_groups(census, &roots->touched);
    if (dump->with_counts && counted_sites.count) write_counts(census);
    if (roots && dump->with_graph)
        graph_write(&census->reachable, roots, dump->process.pid, &census->catalog, writer);
    if (dump->stats) writer_add_record(writer, LEAKS_STATS, dump->stats, sizeof *dump->stats);
    if (dump->rules) writer_add_record(writer, LEAKS_RULES, dump->rules, strlen(dump->rules));
    catalog_write(&census->catalog, writer);
}

// A forked child answers only for its own blocks, which are often few beside a large inherited heap.
bool dump_needs_marks(const struct dump *dump, struct roots *roots) {
    if (!heap_fork_level || dump->with_reachable || dump->with_graph) return true;
    for (struct span_walk walk = {.filter = SPANS_NOT_WRITTEN_OFF}; pages_next_span(&walk);) {
        for (size_t slot = 0, count = span_slot_count(walk.class_id); slot < count; slot++) {
            struct block block = span_block(walk.span, walk.class_id, slot);
            if ((block_word(&block) & WORD_FORK_LEVEL) != heap_fork_level) continue;
            if (roots->goal.count < GOAL_BLOCKS_MAX && VECTOR_PUSH(&roots->goal, block.start)) continue;
            roots->goal.count = 0;
            return true;
        }
    }
    return roots->goal.count != 0;
}

void dump_heap(struct dump *dump, struct roots *roots, unsigned cores) {
    // The program can still get at what it holds weakly.
    TABLE_EACH (const struct note, note, &notes)
        if (roots && note->weaks) root_words_add(&roots->words, note->block, LEAKS_ROOT_DECLARED, 0);
    struct census census = {.dump = dump};
    fault_guard_begin();
    // These locks matter only if a thread did not stop.
    pages_lock();
    bool whole = !roots || (!roots->words.failed && roots_mark(roots, cores));
    stacks_lock();
    whole = whole && catalog_init(&census.catalog);
    if (whole) write_census(&census, roots);
    stacks_unlock();
    pages_unlock();
    fault_guard_end();
    catalog_free(&census.catalog);
    block_graph_free(&census.lost);
    block_graph_free(&census.reachable);
    if (!whole || !writer_finish(&dump->writer)) dump_outcome(dump, LEAKS_NO_MEMORY, ENOMEM);
}
