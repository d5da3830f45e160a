// The definitions that ours stand in front of: libc's, as a rule.
#pragma once

#include "prelude/compiler.h"

#include <stdbool.h>
#include <stddef.h>

struct next {
    const char *name;
    const char *version; // NULL for the one that programs are linked against today
    void *_Atomic function;
    bool in_libc; // and not in another preloaded library
};

// Declares next_NAME. All are looked up at start, since dlsym may not be called in a signal handler.
#define DECLARE_NEXT(symbol) DECLARE_NEXT_VERSION(symbol, symbol, NULL)
#define DECLARE_NEXT_VERSION(variable, symbol, wanted)                                                       \
    __attribute__((used, section("next_definitions"), aligned(8))) static struct next next_##variable = {    \
        .name = #symbol, .version = (wanted)}

// NEXT(read)(fd, buffer, size)
#define NEXT(symbol) ((__typeof__(&(symbol)))next_function(&next_##symbol))

// NULL if there is none, as with an older libc.
void *next_find(struct next *next);
// Then this gives a function that fails with ENOSYS.
void *next_look_up(struct next *next);
void next_look_up_all(void);

static inline void *next_function(struct next *next) {
    void *function = next->function;
    return LIKELY(function) ? function : next_look_up(next);
}
