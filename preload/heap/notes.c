#include "heap/notes.h"

#include "os/lock.h"
#include "os/memory.h"

enum { WEAK_BATCH = 2048 };

struct table notes = {.record_size = sizeof(struct note)};
uint64_t notes_clock;
static struct lock lock;
static struct weak *spare_weaks;

void notes_lock(void) {
    lock_acquire(&lock, RANK_NOTES);
}

void notes_unlock(void) {
    lock_release(&lock, RANK_NOTES);
}

struct note *note_for(const void *address) {
    struct block block;
    if (!block_find((uintptr_t)address, &block) || !block_word(&block)) return NULL;
    struct note *note = table_insert(&notes, block.start);
    if (!note) return NULL;
    block_change_flags(&block, WORD_NOTED, 0);
    note->last_used = notes_clock;
    return note;
}

void note_tidy(struct note *note) {
    if (note->root_count || note->ignored || note->pointer_free || note->finalizer || note->weaks) return;
    struct block block;
    if (block_find(note->block, &block)) block_change_flags(&block, 0, WORD_NOTED);
    table_remove(&notes, note);
}

void note_clear_weaks(struct note *note) {
    for (struct weak *weak = note->weaks, *next; weak; weak = next) {
        next = weak->next;
        *weak = (struct weak){0};
    }
    note->weaks = NULL;
}

void note_forget(uintptr_t block) {
    lock_acquire(&lock, RANK_NOTES);
    struct note *note = table_find(&notes, block);
    if (note) {
        note_clear_weaks(note);
        table_remove(&notes, note);
    }
    lock_release(&lock, RANK_NOTES);
}

static void keep_spare(struct weak *weak) {
    *weak = (struct weak){.next = spare_weaks};
    spare_weaks = weak;
}

static struct weak *create_locked(void *target) {
    struct weak *batch = spare_weaks ? NULL : memory_map(WEAK_BATCH * sizeof *batch);
    for (size_t i = 0; batch && i < WEAK_BATCH; i++) keep_spare(batch + i);
    struct weak *weak = spare_weaks;
    struct note *note = weak ? note_for(target) : NULL;
    if (!weak || (!note && heap_contains((uintptr_t)target))) return NULL;
    spare_weaks = weak->next;
    *weak = (struct weak){.target = target};
    if (note) {
        weak->block = note->block;
        weak->next = note->weaks;
        if (weak->next) weak->next->previous = weak;
        note->weaks = weak;
    }
    return weak;
}

struct weak *weak_create(void *target) {
    lock_acquire(&lock, RANK_NOTES);
    struct weak *weak = create_locked(target);
    lock_release(&lock, RANK_NOTES);
    return weak;
}

void *weak_read(struct weak *weak) {
    lock_acquire(&lock, RANK_NOTES);
    void *target = weak->target;
    if (weak->block) ((struct note *)table_find(&notes, weak->block))->last_used = notes_clock;
    lock_release(&lock, RANK_NOTES);
    return target;
}

void weak_destroy(struct weak *weak) {
    lock_acquire(&lock, RANK_NOTES);
    if (weak->block) {
        struct note *note = table_find(&notes, weak->block);
        if (weak->next) weak->next->previous = weak->previous;
        *(weak->previous ? &weak->previous->next : &note->weaks) = weak->next;
        note_tidy(note);
    }
    keep_spare(weak);
    lock_release(&lock, RANK_NOTES);
}
