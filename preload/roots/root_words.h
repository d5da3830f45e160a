// Pointers that are copied out while the world is stopped, because a snapshot would not have them.
#pragma once

#include "base/vector.h"
#include "format/leaks_file.h"
#include "os/memory.h"

struct root_word {
    uintptr_t word;
    enum leaks_root_kind kind;
    uint64_t place;
};

struct root_words {
    VECTOR(struct root_word) list;
    bool failed; // memory was short
};

// Keeps the word if it points into the heap, whatever its tag.
void root_words_add(struct root_words *words, uintptr_t word, enum leaks_root_kind kind, uint64_t place);
// Under os/fault.h.
void root_words_add_range(struct root_words *words, struct range range, enum leaks_root_kind kind,
                          uint64_t place);
