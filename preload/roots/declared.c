#include "roots/declared.h"

#include "heap/notes.h"
#include "os/signals.h"

struct queue_value {
    uint64_t key; // one more than the descriptor
    uintptr_t value;
};

// Under the notes' lock.
static VECTOR(struct range) ranges;
static struct table queue_values = {.record_size = sizeof(struct queue_value)};

static _Atomic uint64_t signals_to_process, signals_to_threads;
static _Atomic bool any_hidden_queue;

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

bool declared_hold_for_queue(int queue, const void *value) {
    notes_lock();
    struct queue_value *held = table_insert(&queue_values, (uint32_t)queue + 1UL);
    if (held) held->value = (uintptr_t)value;
    notes_unlock();
    return held != NULL;
}

void declared_note_signal(int signal, bool to_thread) {
    if (signal >= 1 && signal < NSIG)
        *(to_thread ? &signals_to_threads : &signals_to_process) |= SIGNAL_BIT(signal);
}

void declared_note_hidden_queue(void) {
    any_hidden_queue = true;
}

bool declared_any_hidden_queue(void) {
    return any_hidden_queue;
}

uint64_t declared_signals(bool to_thread) {
    return to_thread ? signals_to_threads : signals_to_process;
}

void declared_capture(struct root_words *words) {
    VECTOR_EACH (range, &ranges) root_words_add_range(words, *range, LEAKS_ROOT_DECLARED, 0);
    TABLE_EACH (struct queue_value, held, &queue_values)
        root_words_add(words, held->value, LEAKS_ROOT_KERNEL, 0);
    TABLE_EACH (struct note, note, &notes) {
        if (note->root_count || note->ignored || note->finalizer_due)
            root_words_add(words, note->block, LEAKS_ROOT_DECLARED, 0);
        if (note->finalizer) root_words_add(words, (uintptr_t)note->finalizer_data, LEAKS_ROOT_DECLARED, 0);
    }
}

bool declared_covers(struct range range) {
    VECTOR_EACH (declared, &ranges)
        if (declared->start <= range.start && declared->end >= range.end) return true;
    return false;
}
