#include "roots/root_words.h"

#include "mark/scan.h"

struct source {
    struct root_words *words;
    enum leaks_root_kind kind;
    uint64_t place;
};

void root_words_add(struct root_words *words, uintptr_t word, enum leaks_root_kind kind, uint64_t place) {
    word = address_without_tag(word);
    if (heap_contains(word))
        words->failed |= !VECTOR_PUSH(&words->list, (struct root_word){word, kind, place});
}

static void add_found(const uintptr_t *places, size_t count, void *argument) {
    const struct source *source = argument;
    for (size_t i = 0; i < count; i++)
        root_words_add(source->words, scan_word_at(places[i]), source->kind, source->place);
}

void root_words_add_range(struct root_words *words, struct range range, enum leaks_root_kind kind,
                          uint64_t place) {
    scan_range(range, add_found, &(struct source){words, kind, place});
}
