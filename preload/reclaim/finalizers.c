#include "reclaim/finalizers.h"

struct due {
    uint64_t order;
    uintptr_t block;
};

// Under the notes' lock.
static VECTOR(struct due) queue;
static uint64_t last_order;

bool finalizer_set(void *address, finalizer_function *function, void *data) {
    notes_lock();
    struct note *note = note_for(address);
    if (note) {
        note->finalizer = function;
        note->finalizer_data = data;
        note->finalizer_order = ++last_order;
        note->finalizer_due = false;
        note_tidy(note);
    }
    notes_unlock();
    return note != NULL;
}

// The program may have read a weak reference since the world was stopped, and may hold its target now.
static struct note *note_if_unused(const struct findings *findings, size_t index) {
    struct note *note = table_find(&notes, findings->notes[index].block);
    return note && note->last_used < findings->notes_clock ? note : NULL;
}

void finalizers_apply(const struct findings *findings) {
    if (!findings->note_count) return;
    notes_lock();
    bool any_used = false;
    for (size_t i = 0; i < findings->note_count; i++) any_used |= !note_if_unused(findings, i);
    for (size_t i = 0; i < findings->note_count; i++) {
        struct note *note = note_if_unused(findings, i);
        if (!note || (any_used && findings->notes[i].held_by_another)) continue;
        note_clear_weaks(note);
        if (note->finalizer)
            note->finalizer_due = VECTOR_PUSH(&queue, (struct due){note->finalizer_order, note->block});
        note_tidy(note);
    }
    VECTOR_SORT(&queue);
    notes_unlock();
}

// An entry whose block was freed or given another finalizer has lapsed.
static bool take_next(struct note *taken) {
    bool found = false;
    notes_lock();
    while (!found && queue.count) {
        struct due due = queue.items[--queue.count];
        struct note *note = table_find(&notes, due.block);
        found = note && note->finalizer_order == due.order;
        if (!found) continue;
        *taken = *note;
        note->finalizer = NULL;
        note->finalizer_due = false;
        note_tidy(note);
    }
    notes_unlock();
    return found;
}

size_t finalizers_run(void) {
    size_t count = 0;
    struct note taken;
    for (; take_next(&taken); count++) taken.finalizer((void *)taken.block, taken.finalizer_data);
    explicit_bzero(&taken, sizeof taken);
    return count;
}
