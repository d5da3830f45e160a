// What the program has said of single blocks through the API. Such a block has WORD_NOTED, so that freeing
// it takes the slow path; other blocks pay nothing.
#pragma once

#include "base/table.h"
#include "heap/block.h"

// A weak reference. It lies in the library's memory, where no scan sees it.
struct weak {
    void *target;
    uintptr_t block; // the start of the target's block: 0 if there is none
    struct weak *next, *previous;
};

typedef void finalizer_function(void *block, void *data);

struct note {
    uint64_t block;
    uint32_t root_count;
    bool ignored, pointer_free;
    bool finalizer_due;
    finalizer_function *finalizer;
    void *finalizer_data;
    uint64_t finalizer_order;
    struct weak *weaks;
    uint64_t last_used; // notes_clock when the program last got at the block through the note
};

// Under the lock, or in a stopped world or a snapshot.
extern HIDDEN struct table notes;
// Advances with each snapshot.
extern HIDDEN uint64_t notes_clock;

void notes_lock(void);
void notes_unlock(void);

// ---- With the lock held ----

// The note of the block that holds the address, made if need be. NULL if there is no such block.
struct note *note_for(const void *address);
// Removes the note if it says nothing.
void note_tidy(struct note *note);
void note_clear_weaks(struct note *note);

// ---- These take the lock ----

// The block is being freed: its weak references read as NULL, and its finalizer is cancelled.
void note_forget(uintptr_t block);

// NULL if memory is short.
struct weak *weak_create(void *target);
void *weak_read(struct weak *weak);
void weak_destroy(struct weak *weak);
