// Hands out runs of units as spans, and gives free memory back to the system.
// Its lock comes after the classes' locks. While it is held, or the world is stopped, spans stay as they are.
#pragma once

#include "heap/block.h"
#include "os/memory.h"

// Bytes in slots and large blocks that were handed out, and are neither back nor spilled.
extern HIDDEN _Atomic size_t heap_bytes_in_use;

// Returns a span whose header and side words are zero, or NULL. Beyond *dirty_bytes the rest is zero too.
// A `dense` one may lie on huge pages.
struct span *pages_take(unsigned class_id, size_t units, bool dense, size_t *dirty_bytes);
void pages_release(struct span *span, unsigned class_id);

// Adds the units that follow a large span to it, if they are free. *dirty_bytes counts from its old end.
bool pages_extend(struct span *span, unsigned class_id, size_t units, size_t *dirty_bytes);
void pages_shorten(struct span *span, unsigned class_id, size_t units);

// Has the kernel move whole pages into a span, and leaves zeros behind.
bool pages_move(struct range from, uintptr_t to);

// The program is changing how these pages behave. They are never spilled, and are mapped afresh before they
// are used again.
void pages_note_customized(struct range range);

// Locked memory counts against a limit, touched or not. From now on no more is mapped than is needed.
void pages_become_frugal(void);

// Returns all free memory to the system. False if there was none.
bool pages_trim(void);

// Address space in spans that are not spilled, and free memory that is still resident.
size_t pages_in_spans(void);
size_t pages_dirty(void);

// These take no lock.
extern HIDDEN bool any_sealed; // ever
bool pages_any_file_backed(struct range range);
bool pages_any_customized(struct range range);
bool pages_is_all_customized(struct range range);
bool pages_is_sealed(const struct span *span);
uintptr_t pages_last_seal(struct range within); // where it ends, or 0
bool pages_is_spilled(const struct span *span);

void pages_lock(void);
void pages_unlock(void);

// ---- With the lock held, in a stopped world or in a snapshot ----

// Which of the spilled spans a walk visits. Reading one may mean reading the disk.
enum span_filter {
    SPANS_IN_MEMORY,       // none
    SPANS_NOT_WRITTEN_OFF, // those that may hold blocks which were not counted as reclaimed
    SPANS_ALL,
};

struct span_walk {
    enum span_filter filter;
    size_t unit; // the next to look at
    struct span *span;
    unsigned class_id;
};

// for (struct span_walk walk = {filter}; pages_next_span(&walk);)
bool pages_next_span(struct span_walk *walk);

// The first part in which something else than the heap may be mapped. It is empty if there is none.
struct range pages_next_foreign(struct range within);

// For central_seal(). The free units are given up.
void pages_seal(struct range range);

// For a range that is sealed, and the spans in it.
void pages_note_file_backed(struct range range, bool file_backed);
void pages_note_spilled(struct span *span, unsigned class_id, bool written_off);
