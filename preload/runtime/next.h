// The definitions that ours stand in front of: libc's, as a rule.
#pragma once

#include "os/compiler.h"

#include <stdbool.h>

struct next {
    const char *name;
    void *_Atomic function;
    bool in_libc;
};

// Declares next_NAME. All are looked up at start, since dlsym may not be called in a signal handler.
#define DECLARE_NEXT(symbol)                                                                                 \
    __attribute__((used, section("next_definitions"), aligned(8))) static struct next next_##symbol = {      \
        .name = #symbol}

// NEXT(read)(fd, buffer, size)
#define NEXT(symbol) ((__typeof__(&(symbol)))next_function(&next_##symbol))

void *next_look_up(struct next *next);
void next_look_up_all(void);

static inline void *next_function(struct next *next) {
    void *function = next->function;
    return LIKELY(function) ? function : next_look_up(next);
}
