// What one cycle's marking found, in memory that a snapshot shares with the process.
#pragma once

#include "roots/roots.h"

// A span with blocks that are unreachable, or that were suspects and are reachable after all.
struct span_finding {
    struct span *span;
    size_t bytes;
    uint64_t class_id;
    struct {
        uint64_t unreachable, revived;
    } slots[]; // a bit for each slot
};

// A block with a weak reference or a finalizer, that no root reaches. It and all that it holds count as
// reachable in this cycle, since the program can still get at them.
struct note_finding {
    uintptr_t block;
    uint64_t held_by_another; // by another such block
};

struct findings {
    _Atomic bool complete;
    uint64_t notes_clock; // when the world was stopped
    uint64_t mark_ns;
    size_t root_bytes;
    struct blacklist blacklist;
    size_t note_count;
    size_t span_bytes;
    struct note_finding notes[]; // and then the spans
};

// In a stopped world. NULL if memory is short. Goes to memory_unmap().
struct findings *findings_create(void);

// Marks, and records the outcome. In the same stop or in a snapshot of it.
void findings_fill(struct findings *findings, struct roots *roots, unsigned cores);

static inline size_t span_finding_groups(unsigned class_id) {
    return ROUND_UP(span_slot_count(class_id), 64) / 64;
}

static inline size_t span_finding_bytes(unsigned class_id) {
    return sizeof(struct span_finding) + span_finding_groups(class_id) * 2 * sizeof(uint64_t);
}

static inline struct span_finding *findings_span_at(struct findings *findings, size_t offset) {
    return (struct span_finding *)((char *)(findings->notes + findings->note_count) + offset);
}
