#include "roots/declared.h"

#include "heap/notes.h"

enum { UNINHERITED_MAX = 64 };

// Under the notes' lock.
static VECTOR(struct range) ranges;
static struct range uninherited[UNINHERITED_MAX];
static size_t uninherited_count;
static bool snapshots_are_wrong;

bool declared_add_range(struct range range) {
    notes_lock();
    bool added = VECTOR_PUSH(&ranges, range);
    notes_unlock();
    return added;
}

void declared_remove_range(struct range range) {
    notes_lock();
    for (size_t i = ranges.count; i-- > 0;) {
        if (ranges.items[i].start != range.start || (range.end && ranges.items[i].end != range.end)) continue;
        ranges.items[i] = ranges.items[--ranges.count];
        break;
    }
    notes_unlock();
}

void declared_note_uninherited(struct range range) {
    notes_lock();
    size_t i = 0;
    while (i < uninherited_count && (uninherited[i].start > range.start || uninherited[i].end < range.end))
        i++;
    if (heap_contains(range.start) || i == UNINHERITED_MAX)
        snapshots_are_wrong = true;
    else if (i == uninherited_count)
        uninherited[uninherited_count++] = range;
    notes_unlock();
}

void declared_capture(struct root_words *words) {
    VECTOR_EACH (range, &ranges) root_words_add_range(words, *range, LEAKS_ROOT_DECLARED, 0);
    TABLE_EACH (struct note, note, &notes) {
        if (note->root_count || note->ignored || note->finalizer_due)
            root_words_add(words, note->block, LEAKS_ROOT_DECLARED, 0);
        if (note->finalizer) root_words_add(words, (uintptr_t)note->finalizer_data, LEAKS_ROOT_DECLARED, 0);
    }
}

bool declared_allow_snapshot(void) {
    return !snapshots_are_wrong;
}

bool declared_is_uninherited(struct range range) {
    for (size_t i = 0; i < uninherited_count; i++)
        if (ranges_overlap(uninherited[i], range)) return true;
    return false;
}
